// A square atlas of depth maps of the head, one for each light direction. Model frame, millimetres.
uniform vec3 directions[DIRECTIONS];

const vec3 HEAD_CENTRE = vec3(0.0, -20.0, -35.0);
const float HALF_WIDTH = 165.0;
const float HALF_DEPTH = 300.0;

// Atlas coordinates and depth, each from 0 to 1.
vec3 in_atlas(vec3 point, int index) {
    vec3 towards = directions[index];
    vec3 across = normalize(cross(vec3(0.01, 1.0, 0.0), towards));
    vec3 offset = point - HEAD_CENTRE;
    vec2 in_tile = clamp(vec2(dot(offset, across), dot(offset, cross(towards, across))) / HALF_WIDTH, -0.995, 0.995);
    vec2 tile = vec2(index % TILES, index / TILES);
    return vec3((tile + 0.5 + 0.5 * in_tile) / float(TILES), 0.5 - 0.5 * dot(offset, towards) / HALF_DEPTH);
}
