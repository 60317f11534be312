// Requests to the daemon. A refusal becomes an Error that holds the daemon's own sentence.

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The daemon cannot be reached.");
  });
  const body = await response.json().catch(() => ({}));
  if (response.status === 401 && path !== "login") location.reload();
  if (!response.ok) throw new Error(body.error ?? `The request failed with status ${response.status}.`);
  return body;
}

export const get = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body = {}) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const upload = (path, file) => request(path, { method: "POST", body: file });
