name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  command:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, because the command needs the glibc that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: cargo xtask dist --no-page
      - name: Translate with it
        shell: bash
        run: echo "Thank you." | target/release/byteglot translate --from en --to es | grep -i gracias
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/byteglot-*
  page:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: cargo xtask dist --no-command
      - uses: actions/upload-pages-artifact@v3
        with:
          path: dist/web
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: |
            dist/byteglot.html
            dist/*.tgz
  publish-page:
    needs: page
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
  draft:
    if: github.ref_type == 'tag'
    needs: [command, page]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: "!github-pages"
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
