# Writes the R packages' networks and gene sets as TSV. Arguments: the R library, and the folder to write to.
arguments <- commandArgs(trailingOnly = TRUE)

data <- new.env()
for (database in c("pathfindR.data/R/sysdata", "pathfindR.data/data/Rdata", "msigdbr/R/sysdata")) {
  lazyLoad(file.path(arguments[1], database), data)
}

save_table <- function(name, ...) {
  path <- file.path(arguments[2], paste0(name, ".tsv"))
  write.table(data.frame(...), path, sep = "\t", quote = FALSE, row.names = FALSE, fileEncoding = "UTF-8")
}
owners <- function(lists) rep(names(lists), lengths(lists))
members <- function(lists) unlist(lists, use.names = FALSE)

for (name in c("string", "intact", "biogrid")) {
  neighbours <- data[[paste0(name, "_adj_list")]]
  save_table(name, first = owners(neighbours), second = members(neighbours))
}

save_sets <- function(name, sets, titles) {
  save_table(name, id = owners(sets), title = unname(titles[owners(sets)]), gene = members(sets))
}
save_sets("reactome", data$reactome_genes, data$reactome_descriptions)
save_sets("go", data$go_all_genes, with(data$GO_all_terms_df, setNames(GO_term, GO_ID)))

save_msigdb <- function(name, chosen, title_column) {
  sets <- as.data.frame(data$msigdbr_genesets)[chosen, ]
  rows <- merge(merge(sets, data$msigdbr_geneset_genes), data$msigdbr_genes)
  save_table(name, id = rows$gs_id, title = rows[[title_column]], gene = rows$human_entrez_gene)
}
save_msigdb("hallmark", data$msigdbr_genesets$gs_cat == "H", "gs_name")
save_msigdb("pid", data$msigdbr_genesets$gs_subcat == "CP:PID", "gs_description")
save_msigdb("wikipathways", data$msigdbr_genesets$gs_subcat == "CP:WIKIPATHWAYS", "gs_description")
