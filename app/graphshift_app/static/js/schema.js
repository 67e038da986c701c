// What the server offers, read from its OpenAPI document so that the page repeats none of it.

import { json } from "./api.js";

export async function loadSchema() {
  const { paths, components } = await json("openapi.json");
  const parts = paths["/v1/jobs"].post.requestBody.content["multipart/form-data"].schema.properties;
  const fields = Object.keys(parts);
  const [options] = components.schemas.JobRequest.properties.options.anyOf;
  const { properties } = options.$ref ? components.schemas[options.$ref.split("/").pop()] : options;
  return {
    keyed: Boolean(components.securitySchemes),
    formats: components.schemas.Format.enum,
    fields,
    processFields: fields.filter((field) => parts[field].type === "array"),
    options: Object.entries(properties).map(option),
  };
}

/** An option with its `choices`, if it has a list of them, and else its type and bounds. */
function option([name, property]) {
  const variants = (property.anyOf ?? [property]).filter(({ type }) => type !== "null");
  const choices = variants.flatMap((variant) =>
    variant.type === "boolean" ? [true, false] : (variant.enum ?? variant.const ?? []),
  );
  return {
    ...variants[0],
    name,
    choices,
    description: property.description,
    default: property.default ?? null,
  };
}

/** The values that differ from the defaults. */
export function changedOptions(schema, values) {
  const differs = ({ name, default: usual }) =>
    name in values && JSON.stringify(values[name]) !== JSON.stringify(usual);
  return Object.fromEntries(schema.options.filter(differs).map(({ name }) => [name, values[name]]));
}
