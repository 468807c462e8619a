// Swagger UI has a dark theme, but does not choose it by itself.
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
