// The dialog that takes a token. One replaces the tab's own only when the server has accepted it.

import { request, token } from "./api.js";
import { fill } from "./dom.js";

const RETRY_MILLISECONDS = 1000;

export class SignIn {
  #dialog = document.getElementById("token-dialog");
  #form = this.#dialog.querySelector("form");
  #note = this.#form.querySelector(".fault");
  #trying;

  constructor(onAccepted) {
    this.#form.onsubmit = async (event) => {
      event.preventDefault();
      if (await this.#try(this.#form.elements.token.value.trim())) onAccepted();
    };
    this.#form.elements.cancel.onclick = () => this.#dialog.close();
    this.#form.elements.leave.onclick = signOut;
    this.#dialog.onclose = () => this.#trying?.abort();
  }

  get isOpen() {
    return this.#dialog.open;
  }

  open() {
    if (this.isOpen) return;
    this.#form.reset();
    this.#form.elements.leave.hidden = !token.get();
    fill(this.#note);
    this.#dialog.showModal();
  }

  async #try(bearer) {
    this.#trying?.abort();
    const { signal } = (this.#trying = new AbortController());
    while (!signal.aborted) {
      try {
        await request("server", { bearer, signal });
        token.set(bearer);
        this.#dialog.close();
        return true;
      } catch (error) {
        if (signal.aborted) break;
        if (error.code !== "Unavailable") {
          const isRefused = error.code === "Unauthenticated";
          fill(this.#note, isRefused ? "The server did not accept that token." : error.message);
          break;
        }
        fill(this.#note, "The server is not answering. The token is tried again until it does.");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
    return false;
  }
}

/** Leaves nothing for the tab's next user: no token, no typed text and nothing on the page. */
function signOut() {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith("toolwire.")) sessionStorage.removeItem(key);
  }
  location.replace(location.pathname);
}
