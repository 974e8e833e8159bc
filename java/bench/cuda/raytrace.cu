// The scene is an array of tagged unions, as it would be in C: no pointers to follow, and no virtual calls.
struct Shape {
    enum { SPHERE, FLOOR } kind;
    union {
        struct { float3 centre; float radius; } sphere;
        struct { float level; } floor;
    };
};

static __device__ float dot(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static __device__ float3 unit(float3 v) {
    float scale = 1 / sqrtf(dot(v, v));
    return make_float3(v.x * scale, v.y * scale, v.z * scale);
}

static __device__ float distanceAlong(const Shape* shape, float3 ray) {
    const float infinity = __int_as_float(0x7F800000);
    if (shape->kind == Shape::FLOOR) return ray.y < 0 ? shape->floor.level / ray.y : infinity;
    float3 centre = shape->sphere.centre;
    float radius = shape->sphere.radius;
    float along = dot(centre, ray), gap = along * along - dot(centre, centre) + radius * radius;
    return gap < 0 ? infinity : along - sqrtf(gap);
}

extern "C" __global__ void raytrace(int items, int width, int height, const Shape* __restrict__ scene, int shapeCount,
                                    float* __restrict__ depth) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    float3 ray = unit(make_float3((i % width - width / 2.0f) / height, (height / 2.0f - i / width) / height, 1));
    float nearest = 1000;
    for (int s = 0; s < shapeCount; s++) nearest = fminf(nearest, distanceAlong(&scene[s], ray));
    depth[i] = nearest;
}
