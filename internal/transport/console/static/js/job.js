// Follows a job that has not ended, and says so when it cannot.

/** The server sends the job every 15 seconds, so a longer silence is trouble. */
const longestSilence = 40_000;

/** @param {HTMLElement} panel */
function follow(panel) {
  const events = new EventSource(panel.dataset.events);
  const offline = /** @type {HTMLElement} */ (panel.querySelector("[data-offline]"));
  let timer = setTimeout(retry, longestSilence);
  let heard = false;

  function retry() {
    clearTimeout(timer);
    events.close();
    offline.hidden = heard; // a stream that was working may just have reached its time limit
    setTimeout(follow, heard ? 500 : 2000, panel);
  }

  events.onerror = retry;
  for (const status of ["Queued", "Running"]) {
    events.addEventListener(status.toLowerCase(), (event) => {
      const percent = Math.floor(100 * JSON.parse(event.data).progress);
      panel.querySelector("progress").value = percent;
      panel.querySelector("output").value = `${status}: ${percent}%`;
      offline.hidden = heard = true;
      clearTimeout(timer);
      timer = setTimeout(() => ((heard = false), retry()), longestSilence);
    });
  }
  for (const status of ["succeeded", "failed", "cancelled"]) {
    events.addEventListener(status, () => {
      clearTimeout(timer);
      events.close();
      if (!panel.querySelector("[aria-busy]")) location.reload();
    });
  }
}

document.querySelectorAll("[data-events]").forEach(follow);
