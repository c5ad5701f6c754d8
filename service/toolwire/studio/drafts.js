// Keeps what was typed through a reload, for as long as the tab is open.

const PREFIX = "toolwire.draft.v1.";

export const loadDraft = (name) => sessionStorage.getItem(PREFIX + name) ?? "";

export function saveDraft(name, text) {
  sessionStorage.removeItem(PREFIX + name);
  try {
    if (text) sessionStorage.setItem(PREFIX + name, text);
  } catch {
    // It is too large for the browser to keep, and is still on the page.
  }
}
