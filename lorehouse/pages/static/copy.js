// A button with data-copy copies the text of the element with that id. Without this it stays hidden.
for (const button of document.querySelectorAll("button[data-copy]")) {
  const label = button.textContent;
  const source = document.getElementById(button.dataset.copy);
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Plain http has no clipboard API.
      source.closest("details").open = true;
      getSelection().selectAllChildren(source);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it now";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}
