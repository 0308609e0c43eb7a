# Times one peer, and prints its seconds and, for a sampler, its worst parameter's bulk ESS.
args <- commandArgs(TRUE)
task <- args[1]
formula <- as.formula(args[2])
seconds <- function(work) {
  started <- Sys.time()
  force(work)
  as.numeric(Sys.time() - started, units = "secs")
}
best <- function(work) min(replicate(3, seconds(work())))

if (task == "stan") {
  data <- read.csv(args[3])
  suppressMessages(library(rstanarm))
  # After the family come any random effects, and then columns to take as factors.
  random <- if (length(args) > 4) as.formula(args[5])
  for (name in args[-(1:5)]) data[[name]] <- factor(data[[name]])
  data <- na.omit(data[c(all.vars(formula), all.vars(random))])
  model <- suppressWarnings(stan_gamm4(formula, random = random, data = data, family = args[4], refresh = 0, cores = 1, seed = 1))
  # Only warm-up and sampling count against it, and not its set-up.
  cat(sum(rstan::get_elapsed_time(model$stanfit)), min(apply(as.array(model), 3, posterior::ess_bulk)), "\n")
} else if (task == "lmer") {
  data <- read.csv(args[3])
  suppressMessages(library(lme4))
  cat(best(function() lmer(formula, data = data)), "\n")
} else if (task == "gaulss") {
  data <- read.csv(args[3])
  suppressMessages(library(mgcv))
  cat(best(function() gam(list(formula, formula[-2]), data = data, family = gaulss())), "\n")
} else if (task == "gam") {
  data <- read.csv(args[3])
  suppressMessages(library(mgcv))
  cat(seconds(gam(formula, data = data, family = args[4], method = "REML")), "\n")
} else if (task == "np") {
  data <- read.csv(args[3])
  suppressMessages(library(np))
  options(np.messages = FALSE)
  cat(best(function() npplregbw(formula, data = data)), "\n")
} else {
  data <- data.table::fread(args[3])
  suppressMessages(library(mgcv))
  fit <- function() bam(formula, data = data, family = args[4], discrete = TRUE)
  if (task == "once") cat(seconds(fit()), "\n")
  if (task == "bam") cat(if (nrow(data) > 5e5 && args[4] != "gaussian") seconds(fit()) else best(fit), "\n")
  if (task == "predict") {
    model <- fit()
    cat(best(function() predict(model, data, se.fit = TRUE)), "\n")
  }
}
