// The BYM2 model of counts in areas. The spatial effect is a sum_to_zero_vector, which needs Stan 2.36.
data {
  int<lower=2> N;
  int<lower=1> N_edges;
  array[N_edges] int<lower=1, upper=N> node1, node2;
  array[N] int<lower=0> y;
  vector<lower=0>[N] E;
  real<lower=0> scaling_factor;
}
transformed data {
  vector[N] log_exposure = log(E);
}
parameters {
  real beta0;
  real<lower=0> sigma;
  real<lower=0, upper=1> rho;
  vector[N] theta;
  sum_to_zero_vector[N] phi;
}
model {
  beta0 ~ std_normal();
  sigma ~ std_normal();
  rho ~ beta(0.5, 0.5);
  theta ~ std_normal();
  target += -0.5 * dot_self(phi[node1] - phi[node2]);
  y ~ poisson_log(log_exposure + beta0 + (sigma * sqrt(1 - rho)) * theta + (sigma * sqrt(rho / scaling_factor)) * phi);
}
