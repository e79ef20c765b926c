// Particles that orbit a few fixed wells, and lose a little speed to drag.
struct Well {
  float2 position;
  float strength;
};

struct Params {
  struct {
    float dt;
    float drag;
  } time;
  float softening;
  Well wells[2];
  int count;
};

__constant__ Params params;
__device__ float2* position;
__device__ float2* velocity;

__global__ void kick() {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= params.count) return;
  float2 v = velocity[i];
  for (const Well& well : params.wells) {
    const float dx = well.position.x - position[i].x;
    const float dy = well.position.y - position[i].y;
    const float squared = dx * dx + dy * dy + params.softening;
    const float pull = params.time.dt * well.strength / (squared * sqrtf(squared));
    v.x += pull * dx;
    v.y += pull * dy;
  }
  const float kept = 1 - params.time.drag * params.time.dt;
  velocity[i] = make_float2(v.x * kept, v.y * kept);
}

__global__ void drift() {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= params.count) return;
  position[i].x += params.time.dt * velocity[i].x;
  position[i].y += params.time.dt * velocity[i].y;
}
