// Stochastic volatility with the default priors of R's stochvol. The log variances are non-centred.
data {
  int<lower=2> N;
  vector[N] y;
}
transformed data {
  vector[N] squares = square(y);
}
parameters {
  real mu;
  real<lower=0, upper=1> persistence;
  real<lower=0> sigma;
  vector[N] shock;
}
transformed parameters {
  real phi = 2 * persistence - 1;
  vector[N] h = sigma * shock;
  h[1] /= sqrt(1 - square(phi));
  for (t in 2 : N) {
    h[t] += phi * h[t - 1];
  }
  h += mu;
}
model {
  mu ~ normal(0, 100);
  persistence ~ beta(5, 1.5);
  sigma ~ std_normal();
  shock ~ std_normal();
  target += -0.5 * (sum(h) + dot_product(squares, exp(-h))); // y ~ normal(0, exp(h / 2))
}
