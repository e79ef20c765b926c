#pragma once

struct Body {
  char tag;
  float4 velocity;
  double mass;
};
