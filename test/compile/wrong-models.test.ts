import { expect, test } from "vitest";
import { check } from "../../src/index.ts";
import { column, errorOf } from "../support/data.ts";

const data = {
  wage: column(30, (i) => 3 + ((i * 7) % 11)),
  educ: column(30, (i) => 8 + (i % 9)),
  exper: column(30, (i) => i),
  tenure: column(30, (i) => (i * i) % 7),
  region: column(30, (i) => ["north", "south", "west"][i % 3]),
  "hourly pay": column(30, (i) => i / 3),
  one: column(30, () => 1),
};

const WRONG = String.raw`
wage ~ s(exper)
wage ~ te(exper, tenure)
wage ~ f(exper, k=20)
wage ~ f(exper, by=region)
wage ~ educ*educ
wage ~ educ*tenure/exper
wage ~ factor(exper)*factor(educ)*factor(tenure)
wage ~ educ:tenure
wage ~ f(exper):region
wage ~ I(exper^2)
wage ~ poly(exper, 2)
wage ~ as.factor(educ)
wage ~ educ + 1|region
wage|trials(educ) ~ exper
wage ~ (1|region + educ)
wage ~ (1|region)*educ
wage ~ (0|region)
wage ~ (f(exper)|region)
wage ~ (1|one)
wage ~ (1|region) + (educ|region)
wage ~ (factor(exper)|region)
wage ~ (1|region) : prior=ar1
wage ~ (educ|region) : prior=iid(sd=[1, 2, 3])
wage ~ (educ|region) : prior=iid(sd=eb)
wage ~ (1|region); ${"`region.sd[intercept]`"} ~ half_normal(1)
wage ~ (1|region) + f(exper) : smoother=local_linear
wage ~ f(exper) : constraint=monotone
wage ~ f(exper) : constraint=[increasing, decreasing]
wage ~ f(exper) : constraint=[]
wage ~ f(exper, educ) : constraint=convex
wage ~ f(exper) : constraint=concave, prior=gp(se)
wage ~ f(exper) : constraint=concave, within=region
wage ~ f(exper) : constraint=concave, smoother=local_linear
wage ~ f(exper) : constraint=concave + f(educ) : prior=gp(se, variance=eb)
wage ~ f(exper) : prior=ramps
wage ~ educ : constraint=increasing
wage ~ s(exper, bs="micv")
wage ~ f(exper, educ) : prior=gp(adaptive)
wage ~ g(exper) : within=region, by=educ
wage ~ g(exper) : within=region, prior=xprior
wage ~ u(educ) : within=region, prior=iid
wage ~ educ : within=region
wage ~ e(exper) : prior=ar1(rho=1.5)
wage ~ e(exper/7) : prior=ar1(rho=-0.5)
wage ~ e(exper) : prior=ar1(rho=lognormal(0, 1))
wage ~ .
wage ~ d$educ
wage ~ educ - tenure
cbind(wage, educ) ~ exper
log10(wage) ~ educ
wage ~ educ, data=wages
wage = educ + exper
wage educ
wage ~
wage ~ educ +
wage ~ educ exper
wage ~ f(exper
wage ~ f(exper))
wage ~ f(exper) prior=xprior
wage ~ f(exper) : xprior
wage ~ hourly pay
wage ~ "educ"
wage ~ exper > 10
wage ~ educ + 2
wage ~ lgo(exper)
wage ~ edcu
wage ~ educ*tenur
wage ~ educ*sigma
wage ~ educ*b + tenure*b
wage ~ educ + educ
wage ~ wage
wage ~ [educ, tenure]
wage ~ log(region)*b
wage ~ f(region)
wage ~ f(one)
wage ~ log(exper)
wage ~ month(exper)
wage ~ (region == "east")
wage ~ factor(region, ref="North")
region ~ educ
wage ~ u(region)
wage ~ log(f(exper))
wage ~ f(exper)*f(tenure)
wage ~ f(exper) + f(exper) : prior=xprior
wage ~ f(exper) : piror=xprior
wage ~ f(exper) : prior=gp(es)
wage ~ f(exper) : prior=matern32
wage ~ f(exper) : prior=spline
wage ~ f(exper) : prior=gp(se, lenghtscale=2)
wage ~ f(exper) : prior=gp(se, lengthscale=-2)
wage ~ f(exper) : prior=gp(se, variance=1, sd=1)
wage ~ f(exper) : prior=gp(periodic)
wage ~ f(exper) : prior=gp(periodic, period=years(1))
wage ~ f(exper) : prior=fourier(K=ten)
wage ~ f(exper) : prior=fourier(20)
wage ~ f(exper) : prior=fourier(decay=algebraic)
wage ~ f(exper) : prior=fourier(range=[0, 10])
wage ~ f(exper, tenure) : prior=xprior
wage ~ f(exper) + educ : by=region
wage ~ educ : prior=gp(se)
wage ~ educ*beta; educ ~ normal(0, 1)
wage ~ educ*beta; beta ~ normal(0)
wage ~ educ*beta; beta ~ normal(0, -1)
wage ~ educ*beta; beta ~ dnorm(0, 1)
wage ~ educ*beta; beta = normal(0, 1)
wage ~ educ; sigma ~ cauchy(0, 1)
wage ~ educ; sigma = 1; sigma2 = 1
wage ~ educ; tenure ~ exper
wage ~ f(exper); lengthscale = 3
wage ~ educ; iter = 2000
wage ~ educ; seed = 1; seed = 2
wage ~ educ; level = 95
wage ~ educ; weights = tenure
wage ~ educ; family = binomial
wage ~ educ; family = poisson(link="probit")
wage ~ educ; family = quasipoisson
wage ~ educ; family = bernoulli
wage ~ educ; family = poisson; sigma = 1
wage ~ educ; family = poisson; weights = educ
wage ~ f(exper) : prior=gp(se, lengthscale=eb); family = poisson
wage ~ f(exper) : smoother=loess
wage ~ f(exper) : smoother=local_linear(h=0)
wage ~ f(exper) : smoother=local_linear + f(tenure)
wage ~ f(exper) : smoother=local_linear; family = poisson
wage ~ f(exper); method = gjs
`
  .trim()
  .split("\n");

test("each wrong model gets the message on record", async () => {
  const messages = await Promise.all(
    WRONG.map(async (model) => `> ${model}\n${(await errorOf(() => check(model, data))).message}\n`),
  );
  await expect(messages.join("\n")).toMatchFileSnapshot("wrong-models.txt");
});
