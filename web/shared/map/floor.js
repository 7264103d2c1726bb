// The occupancy grid as a picture in the page's colours.

import { palette } from "./pen.js";

/** @import {MapInfo} from "../types.js" */

/** Phones refuse a larger canvas. */
const MAX_SIDE_PX = 4096;
/** rosclawd's shades are 0 for occupied, 205 for unknown and 254 for free. */
const [WALL_BELOW, FREE_FROM] = [190, 230];

export class Floor {
  picture = document.createElement("canvas");
  /** The part of the picture that is not unknown space, which can be most of a map. */
  known = new DOMRect();
  #shades;

  /**
   * @param {MapInfo} info
   * @param {Blob} png
   */
  static async load(info, png) {
    const shrink = Math.min(1, MAX_SIDE_PX / Math.max(info.width, info.height));
    const [resizeWidth, resizeHeight] = [info.width, info.height].map((n) => Math.ceil(n * shrink));
    const options = { resizeWidth, resizeHeight, resizeQuality: /** @type {const} */ ("high") };
    return new Floor(info, await createImageBitmap(png, options));
  }

  /**
   * @param {MapInfo} info
   * @param {ImageBitmap} shades
   */
  constructor({ width, height, resolution_m, origin }, shades) {
    this.#shades = shades;
    /** From the map frame to the picture's pixels. */
    this.fromMap = new DOMMatrix()
      .scale(shades.width / width, shades.height / height)
      .translate(0, height)
      .scale(1 / resolution_m, -1 / resolution_m)
      .rotate((-origin.yaw * 180) / Math.PI)
      .translate(-origin.x, -origin.y);
    this.paint();
  }

  paint() {
    const { width, height } = this.#shades;
    const context = Object.assign(this.picture, { width, height }).getContext("2d");
    if (!context) return;
    context.drawImage(this.#shades, 0, 0);
    const image = context.getImageData(0, 0, width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const [wall, floor] = [palette().wall, palette().floor].map(asPixel);
    let [left, top, right, bottom] = [width, height, 0, 0];
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++, at++) {
        const shade = image.data[4 * at];
        pixels[at] = shade < WALL_BELOW ? wall : shade >= FREE_FROM ? floor : 0;
        if (!pixels[at]) continue;
        left = Math.min(left, x);
        right = Math.max(right, x + 1);
        top = Math.min(top, y);
        bottom = y + 1;
      }
    }
    context.putImageData(image, 0, 0);
    this.known = right
      ? new DOMRect(left, top, right - left, bottom - top)
      : new DOMRect(0, 0, width, height);
  }
}

/** @param {string} colour `#rrggbb` */
function asPixel(colour) {
  const channels = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}
