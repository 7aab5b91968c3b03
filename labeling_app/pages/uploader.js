// Streams the chosen files to the project, one by one. Streamlit's own uploader would hold them in memory.

/**
 * XMLHttpRequest, because fetch reports no upload progress.
 * @returns {Promise<XMLHttpRequest>} once it has ended
 */
function put(file, data, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("PUT", `${data.base}api/lead/${data.route}?name=${encodeURIComponent(file.name)}`);
    request.setRequestHeader("X-Debrislab-User", data.user.id);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => resolve(request);
    request.send(file);
  });
}

/** @returns {Promise<{folder?: string, message?: string}>} where the file went, or why it was refused */
async function send(file, data, onProgress) {
  for (;;) {
    const request = await put(file, data, onProgress);
    if (request.status !== 429)
      return { message: `${file.name} did not arrive. Try again.`, ...request.response };
    // Thousands of small masks can outrun the server's rate limit.
    const seconds = Number(request.getResponseHeader("Retry-After")) || 1;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const [input, bar, status] = ["input", "progress", "p"].map((tag) => parentElement.querySelector(tag));
  input.ariaLabel = data.label;
  input.onchange = async () => {
    const [refusals, folders] = [[], new Set()];
    // Images go first, so that each sidecar finds its own and not an earlier one of the same name.
    const isLast = (file) => data.sentLast.some((suffix) => file.name.toLowerCase().endsWith(suffix));
    const files = [...input.files].sort((one, other) => isLast(one) - isLast(other));
    input.disabled = true;
    bar.hidden = false;
    for (const [index, file] of files.entries()) {
      status.textContent = `Sending ${file.name} (${index + 1} of ${files.length}). Keep this page open.`;
      const { folder, message } = await send(file, data, (share) => (bar.value = share || 0));
      if (folder) folders.add(folder);
      else refusals.push(message);
    }
    input.disabled = false;
    input.value = "";
    bar.hidden = true;
    status.textContent = [`Uploaded ${files.length - refusals.length} of ${files.length}.`, ...refusals].join(
      "\n",
    );
    if (folders.size) setTriggerValue("uploaded", [...folders]);
  };
}
