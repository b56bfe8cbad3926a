# Builds and publishes the release whose tag has been pushed. The repository's variable REGISTRY, and its secrets
# REGISTRY_USER and REGISTRY_PASSWORD, choose a registry other than GitHub's.
name: Release
on:
  push:
    tags: ["operators/*/v*"]
permissions:
  contents: write
  packages: write
# Every release rewrites the one catalog.
concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-go@v6
        # Another Go would give other bytes, and a second run of a release could not publish.
        with: {go-version: 1.26.8, cache: false}
      - name: Read the settings
        env:
          CHOSEN: ${{ vars.REGISTRY }}
        run: |
          IFS=/ read -r _ operator version <<<"$GITHUB_REF_NAME"
          {
            echo "OPERATOR=$operator"
            echo "VERSION=$version"
            echo "REGISTRY=${CHOSEN:-ghcr.io/${GITHUB_REPOSITORY,,}}"
            echo "REPOSITORY_URL=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          } >>"$GITHUB_ENV"
      - run: make release
      - name: Sign in to the registry
        env:
          NAME: ${{ secrets.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (vars.REGISTRY == '' && github.token) || '' }}
        run: docker login "${REGISTRY%%/*}" --username "$NAME" --password-stdin <<<"$PASSWORD"
      - run: make publish
      - name: Attach the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mapfile -t files < <(find "dist/$OPERATOR/$VERSION" -maxdepth 1 -type f)
          [[ $VERSION == *-* ]] && prerelease=true || prerelease=false
          gh release create "$GITHUB_REF_NAME" --title "$OPERATOR $VERSION" --notes "Images: $REGISTRY/$OPERATOR" --verify-tag --prerelease="$prerelease" "${files[@]}"
