// The QR code that opens this page on a phone.

import { el, iconButton } from "./dom.js";
import { sheet, toast } from "./frame.js";
import { t } from "./language.js";
import { causeOf } from "./net.js";

/** @typedef {{link: string, qr_svg: string, fingerprint: string}} Pairing */

/** @param {Pairing} pairing */
function code({ link, qr_svg, fingerprint }) {
  const src = `data:image/svg+xml,${encodeURIComponent(qr_svg)}`;
  return [
    el("img", { className: "qr", src, alt: t("QR code of the link", "链接的二维码") }),
    el(
      "p",
      "",
      t("Scan it with a phone on the same network.", "用同一网络里的手机扫描。"),
      " ",
      el("a", { href: link }, new URL(link).origin),
    ),
    link.includes("#token=") &&
      el(
        "p",
        "problem",
        t(
          "Whoever has this code can do all that you can here.",
          "拿到这个码的人，能做你在这里能做的一切。",
        ),
      ),
    el(
      "p",
      "faint",
      t(
        "If the phone warns about the certificate, go on only if its SHA-256 fingerprint is:",
        "如果手机提示证书不受信任，请核对它的 SHA-256 指纹后再继续：",
      ),
    ),
    el("code", "faint", fingerprint),
  ];
}

/** @param {string} table */
function setUp(table) {
  return [
    el(
      "p",
      "",
      t(
        "This page is open to this computer only. To open it to the local network, over TLS, add this line to rosclaw.toml and restart:",
        "本页面目前只对这台电脑开放。要通过 TLS 向局域网开放，请把这一行加入 rosclaw.toml 并重启：",
      ),
    ),
    el("pre", "", `[${table}.network]`),
  ];
}

/**
 * @param {import("./net.js").Api} api
 * @param {"agent" | "daemon"} table This daemon's table in rosclaw.toml.
 */
export function pairButton(api, table) {
  const title = t("Open on a phone", "在手机上打开");
  return iconButton("phone", title, async () => {
    try {
      /** @type {Pairing | null} */
      const pairing = await api.get("pairing");
      sheet(title, ...(pairing ? code(pairing) : setUp(table)));
    } catch (error) {
      toast(causeOf(error), "bad");
    }
  });
}
