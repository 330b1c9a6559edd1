/**
 * Motions of the Poincaré disk. `[ar, ai, br, bi]` is the map z → (a z + b) / (b̄ z + ā), with
 * |a|² − |b|² = 1. It takes the origin to b / ā, at a distance of 2 arsinh |b|.
 */

export const IDENTITY = [1, 0, 0, 0];

/** The second map, and then the first. */
export function compose(f, g) {
  return [
    f[0] * g[0] - f[1] * g[1] + f[2] * g[2] + f[3] * g[3],
    f[0] * g[1] + f[1] * g[0] + f[3] * g[2] - f[2] * g[3],
    f[0] * g[2] - f[1] * g[3] + f[2] * g[0] + f[3] * g[1],
    f[0] * g[3] + f[1] * g[2] + f[3] * g[0] - f[2] * g[1],
  ];
}

export function inverse(f) {
  return [f[0], -f[1], -f[2], -f[3]];
}

/** Turns, and then goes straight on. */
export function stride(length, turn) {
  const [cos, sin] = [Math.cos(turn / 2), Math.sin(turn / 2)];
  const [cosh, sinh] = [Math.cosh(length / 2), Math.sinh(length / 2)];
  return [cos * cosh, sin * cosh, cos * sinh, sin * sinh];
}

/** The map that takes the point `p` to `q` without turning the middle of the disk. */
export function carry(p, q) {
  const [pp, qq] = [p.x ** 2 + p.y ** 2, q.x ** 2 + q.y ** 2];
  const x = (q.x * (1 - pp) - p.x * (1 - qq)) / (1 - pp * qq);
  const y = (q.y * (1 - pp) - p.y * (1 - qq)) / (1 - pp * qq);
  const a = 1 / Math.sqrt(1 - x * x - y * y);
  return [a, 0, a * x, a * y];
}

/** How far a map moves the origin. */
export function reach(f) {
  return 2 * Math.asinh(Math.hypot(f[2], f[3]));
}

/** The map with the same turn and heading that moves the origin by `distance`. */
export function withReach(f, distance) {
  const a = Math.cosh(distance / 2) / Math.hypot(f[0], f[1]);
  const b = Math.sinh(distance / 2) / (Math.hypot(f[2], f[3]) || 1);
  return [a * f[0], a * f[1], b * f[2], b * f[3]];
}
