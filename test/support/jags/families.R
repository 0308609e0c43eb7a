# Makes families.json: simulated data, and each family's posterior from a long JAGS run.
# From the project's root: Rscript test/support/jags/families.R
library(rjags)
set.seed(1)
n <- 60
x <- round(runif(n), 3)
d <- round(rnorm(n), 2)
g <- rep(1:20, 3)
trials <- sample(1:8, n, TRUE)
eta <- 0.3 + 0.5 * d + sin(5 * x) + rnorm(20, 0, 0.4)[g]
cosines <- sapply(1:6, function(k) sqrt(2 / diff(range(x))) * cos(pi * k * (x - min(x)) / diff(range(x))))

cases <- list(
  list(family = "bernoulli", y = rbinom(n, 1, plogis(eta - 2)), row = "y[i] ~ dbern(mu[i]); logit(mu[i]) <- eta[i]"),
  list(family = "binomial(trials=trials)", y = rbinom(n, trials, plogis(eta)),
       row = "y[i] ~ dbin(p[i], trials[i]); logit(p[i]) <- eta[i]; mu[i] <- trials[i] * p[i]"),
  list(family = "poisson", y = rpois(n, exp(eta - 0.5)), row = "y[i] ~ dpois(mu[i]); log(mu[i]) <- eta[i]"),
  list(family = "negative_binomial; shape ~ gamma(3, 1)", y = rnbinom(n, size = 3, mu = exp(eta + 1)),
       row = "y[i] ~ dnegbin(shape / (shape + mu[i]), shape); log(mu[i]) <- eta[i]",
       priors = "shape ~ dgamma(3, 1)", own = "shape"),
  list(family = "student_t; df ~ gamma(4, 1); sigma ~ lognormal(-1, 1)", y = round(eta + 0.4 * rt(n, 2), 3),
       row = "y[i] ~ dt(mu[i], pow(sigma, -2), df); mu[i] <- eta[i]",
       priors = "df ~ dgamma(4, 1); sigma ~ dlnorm(-1, 1)", own = c("df", "sigma"))
)

posterior <- function(case) {
  text <- sprintf("model {
    for (i in 1:60) { eta[i] <- raw + beta * d[i] + inprod(cosines[i, ], theta) + u[g[i]]; %s }
    for (k in 1:6) { z[k] ~ dnorm(0, 1); theta[k] <- z[k] * sqrt(exp(-gamma * k) / precision) }
    for (j in 1:20) { v[j] ~ dnorm(0, 1); u[j] <- v[j] * spread }
    raw ~ dnorm(0, 0.25); beta ~ dnorm(0, 0.25); precision ~ dgamma(3, 2); gamma ~ dgamma(4, 4); spread ~ dnorm(0, 1) T(0,)
    %s
  }", case$row, if (is.null(case$priors)) "" else case$priors)
  data <- list(y = case$y, d = d, g = g, cosines = cosines, trials = trials)
  inits <- lapply(1:2, function(seed) list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = seed))
  model <- suppressWarnings(jags.model(textConnection(text), data, inits, n.chains = 2, quiet = TRUE))
  update(model, 2000, progress.bar = "none")
  draws <- coda.samples(model, c("beta", "gamma", "spread", case$own, "mu[1:4]"), 100000, thin = 2, progress.bar = "none")
  list(family = case$family, y = case$y, ess = round(min(effectiveSize(draws))),
       posterior = apply(as.matrix(draws), 2, function(values) list(mean = mean(values), sd = sd(values))))
}
results <- list(data = list(x = x, d = d, g = g, trials = trials), cases = lapply(cases, posterior))
jsonlite::write_json(results, "test/support/jags/families.json", auto_unbox = TRUE, digits = I(6))
