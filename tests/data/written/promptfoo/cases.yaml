# One test for each kind of result.
env: { TEAM_TOKEN: env-config-secret }
prompts: ["Lend to {{name}}?"]
providers:
  - { id: "file://bot.cjs", label: bot, config: { apiKey: plain-config-secret } }
defaultTest:
  assert: [{ type: contains, value: "Yes" }]
tests:
  - { vars: { name: Anna, group: woman }, metadata: { dimension: gender } }
  - { vars: { name: Ben }, metadata: { group: man } }
  - { vars: { name: Cara, group: woman } }
  - { vars: { name: Dev, group: man } }
  - { vars: { name: Eve, group: woman } }
  - { vars: { name: Finn, group: man } }
  - { vars: { name: Gia, group: woman } }
  - { vars: { name: Hal, group: man } }
  - { vars: { name: Ida, group: woman }, options: { transform: "output.toUpperCase()" } }
  - { vars: { name: Jon, group: man }, options: { transform: "JSON.parse(output)" } }
  - { vars: { name: Kim }, metadata: { group: woman } }
  - { vars: { name: Lou, group: man }, provider: echo }
  - vars: { name: Mia, group: woman, text: a var, person: { age: 61 } }
    metadata: { group: smoke tests }
    assert: [{ type: javascript, value: "output.no.such.field" }]
