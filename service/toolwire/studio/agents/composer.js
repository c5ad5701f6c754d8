// Where a message is written, with its files and the run's context.

import { fill, h, icon } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";
import { fileCard, readFile } from "../files.js";
import { Editor } from "../form/editor.js";
import { singleClick, submitOnEnter } from "../widgets.js";

export class Composer {
  #draftName;
  #files = [];
  #editor;
  #isBusy = false;
  #context = h("details.context", { hidden: true });
  #attached = h("div.files");
  #input = h("textarea", {
    rows: 1,
    "aria-label": "Message",
    "aria-keyshortcuts": "/",
    onkeydown: submitOnEnter,
    oninput: () => saveDraft(this.#draftName, this.#input.value),
  });
  #chooser = h("input", { type: "file", multiple: true, hidden: true });
  #send = singleClick(h("button.primary", icon("send"), "Send"));

  /** `onSend` gets the fields of a run request. `stop` is the button that stands in for Send. */
  constructor(agent, stop, onSend) {
    this.#draftName = `message.${agent}`;
    this.#input.placeholder = `Message ${agent}`;
    this.#input.value = loadDraft(this.#draftName);
    this.#editor = new Editor(`context.${agent}`, "Context");
    fill(
      this.#context,
      h("summary", h("strong", "Context"), h("span.hint", "Sent with each message")),
      h("div.row", this.#editor.controls),
      this.#editor.element,
    );
    this.#chooser.onchange = () => this.#attach();
    const [label, onclick] = ["Attach files", () => this.#chooser.click()];
    const attach = h(
      "button.quiet",
      { type: "button", "aria-label": label, title: label, onclick },
      icon("attach"),
    );
    this.element = h(
      "form.composer",
      { novalidate: true },
      this.#context,
      this.#attached,
      h("div.line", attach, this.#chooser, this.#input, this.#send, stop),
    );
    this.element.onsubmit = (event) => {
      event.preventDefault();
      const fields = !this.#isBusy && this.#take();
      if (fields) onSend(fields);
    };
  }

  /** `source` is JSON text, and empty for an agent that takes no context. */
  setContextSchema(source) {
    if (source && this.#context.hidden) this.#context.open = "required" in JSON.parse(source);
    this.#context.hidden = !source;
    if (source) this.#editor.setSchema(source);
  }

  setBusy(isBusy) {
    if (isBusy && document.activeElement === this.#send) this.focus();
    this.#isBusy = this.#send.hidden = isBusy;
  }

  focus() {
    this.#input.focus();
  }

  /** Sends a text as if it had been typed. */
  say(text) {
    this.#write(text, this.#files);
    this.element.requestSubmit();
    this.focus();
  }

  /** Takes back a message that started no run, unless another has been begun. */
  giveBack({ input, files }, { violations = [] }) {
    if (!this.#input.value && !this.#files.length) this.#write(input, files);
    const inContext = violations.filter(({ field }) => /^context\b/.test(field));
    this.#mark(
      inContext.map((each) => ({ ...each, field: each.field.replace(/^context\.?/, "") })),
    );
  }

  #take() {
    const [input, files] = [this.#input.value.trim(), this.#files];
    if (!input && !files.length) return;
    const { text = "", violations = [] } = this.#context.hidden ? {} : this.#editor.read();
    this.#mark(violations);
    if (violations.length) return;
    this.#write("", []);
    return { input, files, context_json: text };
  }

  #mark(violations) {
    if (violations.length) this.#context.open = true;
    this.#editor.mark(violations);
  }

  #write(text, files) {
    saveDraft(this.#draftName, (this.#input.value = text));
    this.#showFiles(files);
  }

  #showFiles(files, fault) {
    this.#files = files;
    const remove = (file) => {
      this.#showFiles(files.filter((each) => each !== file));
      this.focus();
    };
    const cards = files.map((file) => fileCard(file, () => remove(file)));
    fill(this.#attached, cards, fault && h("p.fault", { role: "alert" }, fault));
  }

  async #attach() {
    const reading = Promise.all([...this.#chooser.files].map(readFile));
    this.#chooser.value = "";
    await reading.then(
      (files) => this.#showFiles([...this.#files, ...files]),
      (error) => this.#showFiles(this.#files, error.message),
    );
    this.focus();
  }
}
