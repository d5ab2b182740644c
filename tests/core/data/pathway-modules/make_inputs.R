# Simulates two cohorts and six modules into inputs/, in the file formats of SIMMS.
set.seed(1)

ids <- 101:124
genes <- paste0(ids, "_at")
members <- list(1:5, 5:9, 10:13, c(2, 14:17), 18:21, c(11, 22:24))
module_effects <- c(0.7, -0.5, 0.35, 0, 0, 0)

save <- function(table, ...) {
  path <- file.path("inputs", ...)
  dir.create(dirname(path), recursive = TRUE, showWarnings = FALSE)
  write.table(table, path, sep = "\t", quote = FALSE, row.names = FALSE)
}

cohort <- function(name, n, unit, per_year, level) {
  patients <- sprintf("%s_%02d", name, 1:n)
  activity <- matrix(rnorm(length(members) * n), ncol = n)
  z <- matrix(rnorm(length(genes) * n), ncol = n, dimnames = list(genes, patients))
  for (m in seq_along(members)) z[members[[m]], ] <- sweep(z[members[[m]], ], 2, activity[m, ], "+")
  calls <- z
  calls[] <- sample(-1:1, length(z), replace = TRUE, prob = c(0.3, 0.4, 0.3))
  calls[3, ] <- sample(-2:2, n, replace = TRUE)

  log_hazard <- colSums(activity * module_effects) + 0.6 * sign(z[18, ] * z[19, ]) + 0.5 * calls[6, ]
  lifetime <- rexp(n, exp(log_hazard) / 6)
  follow_up <- runif(n, 3, 15)
  annotation <- data.frame(
    ID = patients, Tumour = "Yes", time = ceiling(pmin(lifetime, follow_up) * per_year),
    event = as.integer(lifetime <= follow_up), unit = unit
  )

  expression <- round(level + z * runif(length(genes), 0.3, 1), 2)
  expression[7, ] <- round(expression[7, ] * 2) / 2 # ties at the median
  expression[c(4, 12), sample(n, 4)] <- NA
  calls[15, sample(n, 3)] <- NA
  calls[20, ] <- rank(lifetime) == 10 # one early death: a strong weight, but too rare to score
  measured <- genes != "124_at" & !(genes == "108_at" & name == "Cohort2")

  save(annotation, name, "patient_annotation.txt")
  save(data.frame(gene = genes, expression)[measured, ], name, "mRNA_abundance.txt")
  save(data.frame(gene = genes, calls)[measured, ], name, "cna_synthetic.txt")
  patients
}

# Whole months give tied event times.
training <- cohort("Cohort1", 80, "months", 12, level = 8)
invisible(cohort("Cohort2", 50, "days", 365.25, level = 5))
save(data.frame(patient = training, fold = sample(rep(1:10, 8))), "glm_foldid_Cohort1.tsv")

blocks <- lapply(seq_along(members), function(m) {
  ring <- ids[members[[m]]]
  c(sprintf("#ID=%d\tNAME=module %d", m, m), sprintf("ID=%d\t%d\t%d", m, ring, c(ring[-1], ring[1])))
})
dir.create("inputs/networkdb", showWarnings = FALSE)
writeLines(unlist(blocks), "inputs/networkdb/pathway_based_sub_networks.txt")
