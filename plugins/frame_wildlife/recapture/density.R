# Density by secr, from frame
# Run it in the folder that holds captures.txt, traps.txt and effort.txt: Rscript density.R
# It writes density.csv. Density is per 100 square kilometres, and sigma is in metres.

if (!requireNamespace("secr", quietly = TRUE)) {
  stop("R lacks the package secr. In R, run: install.packages('secr')", call. = FALSE)
}
library(secr)

effort <- read.table("effort.txt", colClasses = c(V1 = "character"), row.names = 1)
captures <- read.capthist("captures.txt", "traps.txt", detector = "proximity",
                          noccasions = ncol(effort))
# Days of work, where traps.txt says only whether a station worked at all.
usage(traps(captures)) <- as.matrix(effort[rownames(traps(captures)), , drop = FALSE])

# The area must reach as far as any animal that could be caught lives: four times sigma.
spread <- RPSV(captures, CC = TRUE)
if (!is.finite(spread) || spread <= 0) {
  stop("No animal was seen at two stations, so density cannot be estimated.", call. = FALSE)
}
fit_within <- function(buffer) {
  secr.fit(captures, buffer = buffer, detectfn = "HHN", trace = FALSE)
}
buffer <- 5 * spread
fit <- fit_within(buffer)
if (4 * predict(fit)["sigma", "estimate"] > buffer) {
  buffer <- 4 * predict(fit)["sigma", "estimate"]
  fit <- fit_within(buffer)
}

found <- predict(fit)[c("D", "lambda0", "sigma"), c("estimate", "SE.estimate", "lcl", "ucl")]
found["D", ] <- found["D", ] * 10000  # secr counts per hectare.
found <- data.frame(parameter = c("density", "lambda0", "sigma"), found, buffer = buffer)
names(found)[2:5] <- c("estimate", "se", "low", "high")
write.csv(found, "density.csv", row.names = FALSE)
print(found, row.names = FALSE)
