# The steps of Haider et al. 2018, with the conventions of SIMMS 1.3.2. Reads inputs/ and writes a folder per run.
library(survival)

cohorts <- setdiff(basename(list.dirs("inputs", recursive = FALSE)), "networkdb")
files <- c(mRNA = "mRNA_abundance.txt", cna = "cna_synthetic.txt")
models <- c("N", "E", "NE")
scoring_p <- 0.5

# Each module's distinct genes, and its distinct edges without loops.
read_modules <- function() {
  lines <- Filter(nzchar, readLines("inputs/networkdb/pathway_based_sub_networks.txt"))
  blocks <- split(lines, cumsum(startsWith(lines, "#")))
  names(blocks) <- make.names(trimws(sapply(blocks, `[`, 1)))
  lapply(blocks, function(block) {
    ends <- t(sapply(strsplit(block[-1], "\t"), function(cells) sort(paste0(cells[2:3], "_at"))))
    list(genes = unique(c(ends)), edges = unique(ends[ends[, 1] != ends[, 2], , drop = FALSE]))
  })
}
modules <- read_modules()
genes <- unique(unlist(lapply(modules, `[[`, "genes")))
pairs <- unique(do.call(rbind, lapply(modules, `[[`, "edges")))
pair_names <- function(edges) paste(edges[, 1], edges[, 2])

# Layers are patients by genes; a gene that was not measured is missing for everyone.
read_cohort <- function(name, limit) {
  table <- na.omit(read.delim(file.path("inputs", name, "patient_annotation.txt"), row.names = 1))
  table <- table[table$Tumour == "Yes", ]
  years <- table[[2]] / c(days = 365.25, months = 12)[table[[4]]]
  layers <- lapply(files, function(file) {
    values <- read.delim(file.path("inputs", name, file), row.names = 1)
    `colnames<-`(t(values[match(genes, rownames(values)), rownames(table)]), genes)
  })
  outcome <- data.frame(survtime = pmin(years, limit), survstat = table[[3]] * (years <= limit), row.names = rownames(table))
  c(layers, list(outcome = outcome))
}

# Each term's log2 hazard ratio and Wald P; NA if the model cannot be fitted.
cox <- function(outcome, terms) {
  fit <- try(suppressWarnings(coxph(Surv(outcome$survtime, outcome$survstat) ~ ., terms)), silent = TRUE)
  if (inherits(fit, "try-error")) return(data.frame(log2HR = NA, HR = NA, P = NA))
  table <- summary(fit)$coefficients
  data.frame(log2HR = table[, "coef"] / log(2), HR = table[, "exp(coef)"], P = table[, "Pr(>|z|)"], row.names = NULL)
}

categories <- function(x) factor(x, union(0, sort(x)))

node_fits <- function(levels, outcome) {
  do.call(rbind, lapply(genes, function(gene) {
    x <- categories(levels[, gene])
    if (nlevels(x) < 2) return(data.frame(gene, level = NA, log2HR = NA, HR = NA, P = NA, patients = 0))
    data.frame(gene, level = as.numeric(levels(x)[-1]), cox(outcome, data.frame(x)), patients = c(table(x))[-1])
  }))
}

edge_fits <- function(levels, outcome) {
  do.call(rbind, lapply(seq_len(nrow(pairs)), function(row) {
    x <- levels[, pairs[row, 1]]
    y <- levels[, pairs[row, 2]]
    fit <- cox(outcome, data.frame(x = categories(x), y = categories(y), same = as.numeric(x == y)))
    data.frame(gene1 = pairs[row, 1], gene2 = pairs[row, 2], tail(fit, 1), row.names = pair_names(pairs)[row])
  }))
}

weigh <- function(training, layer, centre) {
  above <- function(values) 1 * sweep(values, 2, apply(values, 2, centre, na.rm = TRUE), ">")
  levels <- do.call(rbind, lapply(lapply(training, `[[`, layer), if (layer == "cna") identity else above))
  outcome <- do.call(rbind, lapply(training, `[[`, "outcome"))
  by_level <- node_fits(levels, outcome)
  if (layer != "cna") by_level <- transform(by_level, HR = round(HR, 3), log2HR = log2(round(HR, 3)))
  nodes <- by_level[order(by_level$P), ]
  nodes <- nodes[match(genes, nodes$gene), c("gene", "log2HR", "HR", "P")]
  list(by_level = by_level, nodes = `rownames<-`(nodes, genes), edges = edge_fits(levels, outcome))
}

passing <- function(fits, limit) setNames(ifelse(!is.na(fits$P) & fits$P <= limit, fits$log2HR, 0), rownames(fits))

# Sums the columns of `terms$node` and `terms$edge` that each module holds; a term that is not finite counts as 0.
module_sums <- function(terms, model) {
  total <- function(values, columns) rowSums(ifelse(is.finite(values), values, 0)[, columns, drop = FALSE])
  do.call(cbind, lapply(modules, function(module) {
    grepl("N", model) * total(terms$node, module$genes) + grepl("E", model) * total(terms$edge, pair_names(module$edges))
  }))
}

ranking <- function(weights, model, limit) {
  scores <- Reduce(`+`, lapply(weights, function(w) {
    module_sums(list(node = t(abs(passing(w$nodes, limit))), edge = t(abs(passing(w$edges, limit)))), model)
  }))
  data.frame(p_threshold = limit, model, module = names(modules), MDS = c(scores))[order(-scores), ]
}

# Each patient's weight for their own call, unless the gene's commonest change is rare.
call_terms <- function(calls, by_level) {
  sapply(genes, function(gene) {
    fits <- by_level[by_level$gene == gene, ]
    passing(fits, scoring_p)[match(calls[, gene], fits$level)] * (max(fits$patients) >= 0.03 * nrow(calls))
  })
}

patient_scores <- function(cohort, weights, model, centre, spread) {
  scores <- Reduce(`+`, Map(function(layer, w) {
    z <- cohort[[layer]]
    if (layer != "cna") z <- scale(z, apply(z, 2, centre, na.rm = TRUE), apply(z, 2, spread, na.rm = TRUE))
    node <- if (layer == "cna") call_terms(z, w$by_level) else sweep(z, 2, passing(w$nodes, scoring_p), "*")
    edge <- sweep(z[, pairs[, 1]] * z[, pairs[, 2]], 2, abs(passing(w$edges, scoring_p)), "*")
    module_sums(list(node = node, edge = `colnames<-`(edge, pair_names(pairs))), model)
  }, names(weights), weights))
  data.frame(patient = rownames(cohort$outcome), cohort$outcome, scores)
}

classifiers <- function(scores, top, model) {
  scores$y <- Surv(scores$survtime, scores$survstat)
  whole <- reformulate(top, "y")
  fits <- list(
    backward = MASS::stepAIC(coxph(whole, scores), direction = "backward", trace = 0),
    forward = MASS::stepAIC(coxph(y ~ 1, scores), whole, direction = "forward", trace = 0)
  )
  folds <- read.delim(sprintf("inputs/glm_foldid_%s.tsv", cohorts[1]))$fold
  # Naming the penalties makes every fold use them; otherwise cv.glmnet interpolates, which can tip a near tie.
  x <- as.matrix(scores[top])
  lambda <- glmnet::glmnet(x, scores$y, "cox", standardize = FALSE)$lambda
  lasso <- glmnet::cv.glmnet(x, scores$y, family = "cox", lambda = lambda, foldid = folds, standardize = FALSE)
  betas <- Filter(length, c(lapply(fits, coef), list(glm = coef(lasso, s = "lambda.min")[, 1])))
  rows <- function(items, make) do.call(rbind, Map(function(algorithm, item) data.frame(model, algorithm, make(item)), names(items), items))
  list(
    classifier_betas = rows(betas, function(beta) list(module = names(beta), beta = beta)),
    classifier_aic_steps = rows(fits, function(fit) list(step = fit$anova$Step, AIC = fit$anova$AIC))
  )
}

run <- function(name, training, years, layers = "mRNA", centre = median, spread = mad, learn = FALSE) {
  dir.create(name, showWarnings = FALSE)
  save <- function(table, ...) {
    table[] <- lapply(table, function(column) if (is.double(column)) signif(column, 10) else column)
    write.table(table, file.path(name, paste0(paste(..., sep = "_"), ".tsv")), sep = "\t", quote = FALSE, row.names = FALSE)
  }
  data <- sapply(cohorts, read_cohort, years, simplify = FALSE)
  weights <- sapply(layers, function(layer) weigh(data[training], layer, centre), simplify = FALSE)
  for (layer in layers) {
    save(weights[[layer]]$nodes, "nodes", layer)
    save(weights[[layer]]$edges, "edges", layer)
  }
  if ("cna" %in% layers) save(weights$cna$by_level, "node_levels_cna")
  rankings <- Map(ranking, list(weights), models, rep(c(0.05, scoring_p), each = length(models)))
  save(do.call(rbind, rankings), "module_scores")
  learnt <- list()
  for (model in models) {
    scores <- lapply(data, patient_scores, weights, model, centre, spread)
    for (cohort in cohorts) save(scores[[cohort]], "patient_scores", cohort, model)
    if (learn) learnt[[model]] <- classifiers(scores[[1]], ranking(weights, model, scoring_p)$module[1:5], model)
  }
  for (table in names(learnt$N)) save(do.call(rbind, lapply(learnt, `[[`, table)), table)
}

run("vignette", 1, 10, learn = TRUE)
run("centre_mean", 1, 10, centre = mean, spread = sd, learn = TRUE)
run("pooled_trunc5", 1:2, 5)
run("multimodal", 1, 10, layers = c("mRNA", "cna"))
