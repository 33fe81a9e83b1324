name: kvgauge check
description: Fails when a model server in your launch files would not start or hold its load.

inputs:
  files:
    description: Files or folders, one on each line.
    default: .
  against:
    description: Their earlier versions, one on each line, to show what the change does.
    default: ""
  options:
    description: Further options of `kvgauge check`, split at spaces. Quotes and variables stay as typed.
    default: ""

runs:
  using: composite
  steps:
    - id: locate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" locate'

    - id: restore
      if: steps.locate.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.locate.outputs.folder }}
        key: ${{ steps.locate.outputs.key }}

    - if: steps.locate.outputs.key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" build'

    # Saved before the check, so that a failing check does not lose the build.
    - if: steps.locate.outputs.key != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.locate.outputs.folder }}
        key: ${{ steps.locate.outputs.key }}

    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" check'
      env:
        CHECK_FILES: ${{ inputs.files }}
        CHECK_AGAINST: ${{ inputs.against }}
        CHECK_OPTIONS: ${{ inputs.options }}
