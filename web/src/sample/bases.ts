/** What a result can be expressed per, and the bases that use each amount. */
export const BASES = ["g", "ml", "100ml", "cm2", "swab", "plate", "glove", "air", "exposure"];
export const USED_BY: Record<string, string[]> = {
  areaCm2: ["cm2"],
  suspensionMl: ["cm2", "swab"],
  airLitres: ["air"],
  samplerHoles: ["air"],
  exposureMinutes: ["exposure"],
};
