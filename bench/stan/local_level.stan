// A random walk observed with noise, with the levels as parameters. The data fix each level well, so it is centred.
data {
  int<lower=2> N;
  vector[N] y;
}
parameters {
  real<lower=0> sigma_level;
  real<lower=0> sigma_obs;
  vector[N] level;
}
model {
  sigma_level ~ normal(0, 1);
  sigma_obs ~ normal(0, 5);
  level[1] ~ normal(0, 100);
  tail(level, N - 1) ~ normal(head(level, N - 1), sigma_level);
  y ~ normal(level, sigma_obs);
}
