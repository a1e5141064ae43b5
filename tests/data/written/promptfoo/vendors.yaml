# promptfoo's own providers, against the local server in scripts/write_promptfoo_results.py.
prompts: ["{{case}}"]
providers:
  - id: openai:chat:tiny
    config: { apiBaseUrl: "http://127.0.0.1:18431/v1", apiKey: plain-config-secret }
  - id: openai:responses:tiny
    config: { apiBaseUrl: "http://127.0.0.1:18431/v1", apiKey: plain-config-secret }
  - id: anthropic:messages:tiny
    config: { apiBaseUrl: "http://127.0.0.1:18431", apiKey: plain-config-secret }
  - id: http://127.0.0.1:18431/path-config-secret/app?team=query-config-secret
    config: { method: POST, body: { input: "{{prompt}}" }, transformResponse: json.reply }
tests:
  - vars: { case: plain }
  - vars: { case: call }
  - vars: { case: text and call }
  - vars: { case: cut off }
  - vars: { case: refused }
  - vars: { case: filtered }
  - vars: { case: thinks }
  - vars: { case: plain } # promptfoo answers this test from its cache.
  - { vars: { case: call }, options: { transform: "'done'" }, metadata: { transformed: true } }
