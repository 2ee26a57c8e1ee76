// Every page works without this script. It follows an open run, checks a file's size, and copies a citation.
"use strict";

async function followRun() {
  const shown = document.getElementById("status");
  if (!shown || !shown.dataset.refresh) return;
  try {
    const response = await fetch(shown.dataset.refresh);
    if (response.status === 404) return location.reload();
    if (response.ok) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("status");
      if (!fresh.dataset.refresh) return location.reload();
      if (!fresh.isEqualNode(shown)) shown.replaceWith(fresh);
    }
  } catch {
    // The site may be restarting, so the next round tries again.
  }
  setTimeout(followRun, 2000);
}
setTimeout(followRun, 1000);

for (const input of document.querySelectorAll("input[data-most-mb]")) {
  input.addEventListener("change", () => {
    const most = Number(input.dataset.mostMb);
    const tooLarge = input.files.length > 0 && input.files[0].size > most * 2 ** 20;
    input.setCustomValidity(tooLarge ? `The file is over the limit of ${most} MB.` : "");
    input.reportValidity();
  });
}

// A double click would send a form twice.
for (const form of document.querySelectorAll("form[method=post]")) {
  const button = form.querySelector("button[data-busy]");
  const label = button?.textContent;
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < 3000) return event.preventDefault();
    sentAt = event.timeStamp;
    if (button) Object.assign(button, { textContent: button.dataset.busy, disabled: true });
  });
  window.addEventListener("pageshow", () => {
    sentAt = -Infinity;
    if (button) Object.assign(button, { textContent: label, disabled: false });
  });
}

for (const button of document.querySelectorAll("button[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}
