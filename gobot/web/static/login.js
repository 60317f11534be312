import { post } from "./api.js";
import { attempt } from "./dom.js";

const form = document.querySelector("form");
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(async () => {
    await post("login", { token: form.elements.token.value });
    location.reload();
  });
});
