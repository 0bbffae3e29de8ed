// Hares and lynx, counted with log-normal error. The tolerances are looser than Stan's
// defaults, as is usual for this model, and the limit on steps keeps warm-up short.
functions {
  vector change(real t, vector z, vector theta) {
    return [(theta[1] - theta[2] * z[2]) * z[1], (theta[4] * z[1] - theta[3]) * z[2]]';
  }
}
data {
  int<lower=1> N;
  array[N] real ts;
  vector<lower=0>[2] y_init;
  matrix<lower=0>[N, 2] y;
}
parameters {
  vector<lower=0>[4] theta;
  vector<lower=0>[2] z_init;
  vector<lower=0>[2] sigma;
}
model {
  array[N] vector[2] z = ode_rk45_tol(change, z_init, 0, ts, 1e-5, 1e-3, 500, theta);
  theta ~ normal([1, 0.05, 1, 0.05], [0.5, 0.05, 0.5, 0.05]);
  z_init ~ lognormal(log(10), 1);
  sigma ~ lognormal(-1, 1);
  y_init ~ lognormal(log(z_init), sigma);
  for (k in 1 : 2) {
    col(y, k) ~ lognormal(log(z[ : , k]), sigma[k]);
  }
}
