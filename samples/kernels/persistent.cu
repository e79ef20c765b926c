// Rows that were allocated one by one.
__global__ void sum_rows(int** rows, const int* lengths, long long* sums) {
  int i = threadIdx.x;
  long long sum = 0;
  for (int j = 0; j < lengths[i]; ++j) sum += rows[i][j];
  sums[i] = sum;
}
