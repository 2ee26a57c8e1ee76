// Every page works without this script. It follows an open run, and refuses a file that is too large before the upload.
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

for (const button of document.querySelectorAll("button[data-busy]")) {
  const label = button.textContent;
  button.form.addEventListener("submit", () => {
    button.textContent = button.dataset.busy;
    button.disabled = true;
  });
  window.addEventListener("pageshow", () => {
    button.textContent = label;
    button.disabled = false;
  });
}
