// Logging in with a name and a passphrase, and out again.

import { button, el, field, form } from "/shared/dom.js";
import { t } from "/shared/language.js";
import { causeOf } from "/shared/net.js";
import { api, refresh, watch } from "./desk.js";

export function logInPanel() {
  const name = el("input", {
    name: "name",
    autocomplete: "username",
    autocapitalize: "none",
    required: true,
  });
  const passphrase = el("input", {
    name: "passphrase",
    type: "password",
    autocomplete: "current-password",
    required: true,
  });
  const submit = el("button", "primary", t("Log in", "登录"));
  const problem = el("p", { className: "problem", role: "alert" });

  async function logIn() {
    submit.disabled = true;
    try {
      const login = { name: name.value.trim(), passphrase: passphrase.value };
      api.token = (await api.post("operator/login", login)).token;
      problem.textContent = passphrase.value = "";
      await refresh();
    } catch (error) {
      problem.textContent = causeOf(error);
      passphrase.select();
    }
    submit.disabled = false;
  }

  const card = form(
    "card",
    logIn,
    el("h2", "", t("Operator log-in", "操作员登录")),
    el("p", "faint", t("The e-stop works without logging in.", "急停无需登录即可使用。")),
    field(t("Name", "用户名"), name),
    field(t("Passphrase", "口令"), passphrase),
    problem,
    submit,
    el(
      "p",
      "faint",
      t(
        "Only simulating? This command prints a link that logs you in: ",
        "只是仿真？这条命令会给出免登录的链接：",
      ),
      el("code", "", "rosclaw\u00a0console"),
    ),
  );
  const panel = el("div", { id: "login", hidden: true }, card);
  watch((view) => {
    if (view !== "unreachable") panel.hidden = view !== "logged out";
  });
  return panel;
}

export function logOutButton() {
  const logOut = async () => {
    await api.post("operator/logout", {}).catch(() => {});
    api.token = "";
    location.reload();
  };
  return button("icon logout", logOut, t("Log out", "退出"));
}
