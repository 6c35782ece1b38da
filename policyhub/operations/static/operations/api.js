"use strict";

const reference = document.getElementById("reference");
const root = document.documentElement;

// Swagger UI has a class of its own for dark pages.
function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.classList.toggle("dark-mode", (root.dataset.theme || system) === "dark");
}
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-theme"] });
followTheme();

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.schema,
  deepLinking: true,
  filter: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = reference.dataset.csrf;
    return request;
  },
});
