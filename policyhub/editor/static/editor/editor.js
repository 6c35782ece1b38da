// Line numbers, jumping to a problem, Ctrl+S, and a warning before unsaved work is left behind.
"use strict";

const draft = document.querySelector("form[data-draft]");
const code = document.querySelector(".code textarea");

function numberLines() {
  const gutter = code.previousElementSibling;
  gutter.textContent = code.value.split("\n").map((_, index) => index + 1).join("\n");
  gutter.scrollTop = code.scrollTop;
}

function showLine(number) {
  const lines = code.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  code.focus();
  code.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
  code.scrollTop = (number - 6) * parseFloat(getComputedStyle(code).lineHeight);
}

function keepIndent(event) {
  if (event.key !== "Enter" || event.isComposing || code.readOnly) return;
  const before = code.value.slice(0, code.selectionStart);
  const [lead] = before.slice(before.lastIndexOf("\n") + 1).match(/^ */);
  // The only way to insert text that the browser's undo knows about.
  if (document.execCommand("insertText", false, `\n${lead}`)) event.preventDefault();
}

if (code) {
  numberLines();
  code.addEventListener("input", numberLines);
  code.addEventListener("keydown", keepIndent);
  code.addEventListener("scroll", () => (code.previousElementSibling.scrollTop = code.scrollTop));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-line]");
    if (!link) return;
    event.preventDefault();
    showLine(Number(link.dataset.line));
  });
  if (location.hash.startsWith("#line-")) showLine(Number(location.hash.slice(6)));
}

if (draft) {
  draft.addEventListener("input", () => (draft.dataset.draft = "unsaved"));
  draft.querySelector("[data-leave]")?.addEventListener("click", () => (draft.dataset.draft = ""));
  addEventListener("submit", (event) => {
    if (event.target === draft && !event.defaultPrevented) draft.dataset.draft = "";
  });
  addEventListener("beforeunload", (event) => {
    if (draft.dataset.draft) event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    draft.querySelector("[data-save]")?.click();
  });
}

// Sends of a skill's folder only what the server reads, and lists where in it each file is.
function prepareFolder({ target: input }) {
  const clutter = JSON.parse(input.dataset.clutter);
  const sent = new DataTransfer();
  const paths = [];
  for (const file of input.files) {
    const below = file.webkitRelativePath.split("/").slice(1);
    const hidden = below.findIndex((part) => part.startsWith("."));
    // Of a hidden file or folder, which may hold secrets, only the name goes.
    const parts = file.webkitRelativePath.split("/", hidden < 0 ? undefined : hidden + 2);
    if (below.some((part) => clutter.includes(part)) || paths.includes(parts.join("/"))) continue;
    const content = hidden < 0 ? [file.slice(0, Number(input.dataset.maxBytes) + 1)] : [];
    sent.items.add(new File(content, "file"));
    paths.push(parts.join("/"));
    if (paths.length > input.dataset.maxFiles) break;
  }
  input.setCustomValidity(paths.length > input.dataset.maxFiles ? input.dataset.tooMany : "");
  input.form.elements.paths.value = JSON.stringify(paths);
  input.form.onformdata = ({ formData }) => {
    formData.delete(input.name);
    for (const file of sent.files) formData.append(input.name, file);
  };
  input.reportValidity();
}

document.querySelector("input[webkitdirectory]")?.addEventListener("change", prepareFolder);
