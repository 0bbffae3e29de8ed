// A logistic regression of opinion polls, with five crossed sets of group effects. The answers that have the same
// predictors are counted together, and the effects are non-centred.
data {
  int<lower=1> N, n_age, n_edu, n_age_edu, n_state, n_region_full;
  array[N] int<lower=1> age, edu, age_edu, state, region_full;
  vector[N] black, female, v_prev_full;
  array[N] int<lower=0, upper=1> y;
}
transformed data {
  int K = 0;
  array[N] int first;
  array[N] int trials = rep_array(0, N);
  array[N] int successes = rep_array(0, N);
  for (i in 1 : N) {
    int pattern = 0;
    for (k in 1 : K) {
      int j = first[k];
      if (state[j] == state[i] && age_edu[j] == age_edu[i] && black[j] == black[i] && female[j] == female[i]
          && age[j] == age[i] && edu[j] == edu[i] && region_full[j] == region_full[i]
          && v_prev_full[j] == v_prev_full[i]) {
        pattern = k;
        break;
      }
    }
    if (pattern == 0) {
      K += 1;
      pattern = K;
      first[K] = i;
    }
    trials[pattern] += 1;
    successes[pattern] += y[i];
  }
  array[K] int kept = first[1 : K];
  array[K] int n = trials[1 : K];
  array[K] int s = successes[1 : K];
  array[K] int ages = age[kept];
  array[K] int edus = edu[kept];
  array[K] int age_edus = age_edu[kept];
  array[K] int states = state[kept];
  array[K] int regions = region_full[kept];
  matrix[K, 5] X;
  for (k in 1 : K) {
    int i = kept[k];
    X[k] = [1, black[i], female[i], v_prev_full[i], female[i] * black[i]];
  }
}
parameters {
  vector[5] beta;
  real<lower=0, upper=100> sigma_a, sigma_b, sigma_c, sigma_d, sigma_e;
  vector[n_age] z_a;
  vector[n_edu] z_b;
  vector[n_age_edu] z_c;
  vector[n_state] z_d;
  vector[n_region_full] z_e;
}
transformed parameters {
  vector[n_age] a = sigma_a * z_a;
  vector[n_edu] b = sigma_b * z_b;
  vector[n_age_edu] c = sigma_c * z_c;
  vector[n_state] d = sigma_d * z_d;
  vector[n_region_full] e = sigma_e * z_e;
}
model {
  beta ~ normal(0, 100);
  z_a ~ std_normal();
  z_b ~ std_normal();
  z_c ~ std_normal();
  z_d ~ std_normal();
  z_e ~ std_normal();
  s ~ binomial_logit(n, X * beta + a[ages] + b[edus] + c[age_edus] + d[states] + e[regions]);
}
