# Checks every plan in a pull request. Copy it to .github/workflows/.
# Set the repository variables MIGRATE_REPOSITORY (owner/name of your copy of migrate)
# and MIGRATE_REF (the commit that your jobs run).
name: Check migration plans

on:
  pull_request:
    paths:
      - "plans/**"

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Fetch migrate
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.MIGRATE_REPOSITORY }}
          ref: ${{ vars.MIGRATE_REF }}
          path: .migrate
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: .migrate/go.mod
          cache-dependency-path: .migrate/go.sum

      - name: Install migrate
        working-directory: .migrate
        run: go install ./cmd/migrate

      - name: Write the summary
        # Exit code 3 means that a plan is not ready. The last step fails the job for that.
        run: |
          migrate plan plans/*.yaml --offline --format markdown > "$RUNNER_TEMP/plans.md" || [ $? -eq 3 ]
          cat "$RUNNER_TEMP/plans.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Comment on the pull request
        # The token of a pull request from a fork cannot write comments.
        if: github.event.pull_request.head.repo.full_name == github.repository
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plans.md" --edit-last --create-if-none

      - name: Annotate the plans
        run: migrate plan plans/*.yaml --offline --format github
