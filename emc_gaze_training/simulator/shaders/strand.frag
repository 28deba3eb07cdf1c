// A hair is thinner than a pixel, so its width is its opacity.
uniform vec4 strand_colour;

out vec4 colour;

void main() {
    colour = vec4(strand_colour.rgb * strand_colour.a, strand_colour.a);
}
