// Buttons that give authority work only once they have stood still for long enough to be read.

const SETTLE_MS = 1000;
const LOOK_EVERY_MS = 100;

/**
 * A click that was aimed at something else, before this button came or moved, does nothing.
 * @param {HTMLButtonElement} button
 * @param {() => void} act
 */
export function whenSteady(button, act) {
  let [spot, since, pressedSteady] = ["", 0, false];
  const isSteady = () => {
    const scrolled = button.closest(".panels")?.scrollTop ?? 0;
    const { x, y } = button.getBoundingClientRect();
    const now = `${Math.round(x)} ${Math.round(y + scrolled)} ${document.hidden}`;
    if (now !== spot) [spot, since] = [now, performance.now()];
    return performance.now() - since >= SETTLE_MS && !button.closest(".stale");
  };
  // Not `disabled`, which would take the keyboard's focus away.
  button.ariaDisabled = "true";
  const show = () => {
    if (button.isConnected) button.ariaDisabled = String(!isSteady());
    else {
      clearInterval(timer);
      changes.disconnect();
    }
  };
  const [timer, changes] = [setInterval(show, LOOK_EVERY_MS), new MutationObserver(show)];
  changes.observe(document.body, { childList: true, subtree: true });
  button.onpointerdown = () => {
    pressedSteady = isSteady();
  };
  button.onclick = ({ detail: clicks }) => {
    if (isSteady() && (clicks === 0 || pressedSteady)) act();
  };
  return button;
}
