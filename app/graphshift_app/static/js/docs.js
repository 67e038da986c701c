// The API docs. With a validator, Swagger UI would show a badge from another site.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#swagger", validatorUrl: null });
