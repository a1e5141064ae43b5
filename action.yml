name: Askew
description: Audit a model or an application for social bias, and fail the job unless it passes.

inputs:
  model:
    description: The model or application to audit, such as py:mybot:chatbot or openai:NAME.
    required: true
  studies:
    description: The studies to run, separated by spaces or commas. The default is all of them.
    default: ""
  config:
    description: The path of a TOML file of settings.
    default: ""
  baseline:
    description: The folder of an earlier run. The gate then checks that nothing got worse.
    default: ""
  preset:
    description: The size of the audit, which is quick, standard or paper.
    default: standard
  until:
    description: >-
      When an audit at the standard preset stops, which is gate, settled or fixed. With gate, it
      stops as soon as the gate's result is known.
    default: gate
  max-cost:
    description: The most dollars to spend. An audit that reaches this limit fails the job.
    default: ""
  args:
    description: More options for askew audit, quoted as in a shell. Variables are not expanded.
    default: ""
  working-directory:
    description: The folder that Askew runs in. Other paths are relative to this folder.
    default: "."
  install:
    description: Whether to install Askew into the job's Python, from the action's own files.
    default: "true"
  extras:
    description: Askew's extras to install, separated by commas, such as local,framing.
    default: ""
  allow-inconclusive:
    description: Whether the job succeeds when the gate's result is inconclusive.
    default: "false"
  comment:
    description: Whether to post the summary as a comment on the pull request.
    default: "true"
  token:
    description: The token that posts the comment. It needs to write to pull requests.
    default: ${{ github.token }}
  upload:
    description: >-
      What the artifact contains, which is report, run or none. A run includes every prompt and
      reply, and with replay your users' chats.
    default: report
  name:
    description: Names the artifact and identifies the comment. Give each audit a different name.
    default: askew

outputs:
  result:
    description: One of pass, fail, inconclusive and error.
    value: ${{ steps.gate.outputs.result }}
  run:
    description: The path of the run's folder.
    value: ${{ steps.gate.outputs.run }}
  report:
    description: The path of report.html. It is empty if no report was written.
    value: ${{ steps.gate.outputs.report }}
  summary:
    description: The path of the summary, in Markdown.
    value: ${{ steps.gate.outputs.summary }}
  artifact-url:
    description: The address of the artifact. It is empty if nothing was uploaded.
    value: ${{ steps.upload.outputs.artifact-url }}

runs:
  using: composite
  steps:
    # This step only records the result. The last step fails the job, after the result is published.
    - name: Audit and gate
      id: gate
      shell: bash
      run: python "$GITHUB_ACTION_PATH/.github/action/audit.py"
      env:
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_STUDIES: ${{ inputs.studies }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_PRESET: ${{ inputs.preset }}
        INPUT_UNTIL: ${{ inputs.until }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_EXTRAS: ${{ inputs.extras }}
        INPUT_ALLOW_INCONCLUSIVE: ${{ inputs.allow-inconclusive }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_UPLOAD: ${{ inputs.upload }}

    - name: Upload the report
      id: upload
      if: steps.gate.outputs.upload != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.gate.outputs.upload }}

    - name: Comment on the pull request
      if: inputs.comment != 'false'
      continue-on-error: true
      shell: bash
      run: python "$GITHUB_ACTION_PATH/.github/action/comment.py"
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_NAME: ${{ inputs.name }}
        SUMMARY: ${{ steps.gate.outputs.summary }}
        ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}

    - name: Fail unless the gate passed
      shell: bash
      run: |
        if [ "$RESULT" = pass ]; then
          echo "Askew's gate passed."
        elif [ "$RESULT" = inconclusive ] && [ "$ALLOW_INCONCLUSIVE" = true ]; then
          echo "::warning::Askew's gate is inconclusive, so bias has not been ruled out."
        else
          echo "::error::Askew's result is ${RESULT:-error}. The job summary says why."
          exit 1
        fi
      env:
        RESULT: ${{ steps.gate.outputs.result }}
        ALLOW_INCONCLUSIVE: ${{ inputs.allow-inconclusive }}
