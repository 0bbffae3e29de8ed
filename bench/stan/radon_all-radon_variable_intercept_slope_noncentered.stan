// An intercept and a slope for each county. Non-centred.
data {
  int<lower=1> N, J;
  array[N] int<lower=1, upper=J> county_idx;
  vector[N] floor_measure, log_radon;
}
parameters {
  real mu_alpha, mu_beta;
  real<lower=0> sigma_y, sigma_alpha, sigma_beta;
  vector[J] z_alpha, z_beta;
}
transformed parameters {
  vector[J] alpha = mu_alpha + sigma_alpha * z_alpha;
  vector[J] beta = mu_beta + sigma_beta * z_beta;
}
model {
  mu_alpha ~ normal(0, 10);
  mu_beta ~ normal(0, 10);
  sigma_y ~ std_normal();
  sigma_alpha ~ std_normal();
  sigma_beta ~ std_normal();
  z_alpha ~ std_normal();
  z_beta ~ std_normal();
  log_radon ~ normal(alpha[county_idx] + beta[county_idx] .* floor_measure, sigma_y);
}
