# A GitHub Actions workflow: copy it to .github/workflows/. It builds each package on its own system
# and attaches them to a draft release.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {name: linux, os: ubuntu-24.04, formats: deb rpm deb-arm64 rpm-arm64}
          - {name: macos, os: macos-14, formats: macos macos-x86_64}
          - {name: windows, os: windows-2022, formats: msi}
    runs-on: ${{ matrix.os }}
    defaults:
      run: {shell: bash}
    env:
      MAC_SIGNING: ${{ secrets.MAC_CERTIFICATES != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - if: matrix.name == 'linux'
        run: sudo apt-get update && sudo apt-get install -y rpm
      - if: matrix.name == 'windows'
        run: |
          /c/msys64/usr/bin/pacman -Sy --noconfirm mingw-w64-ucrt-x86_64-{gcc,msitools}
          printf '%s\n' 'C:\msys64\ucrt64\bin' >>"$GITHUB_PATH"
      - run: |
          "$pythonLocation/python" -m pip install --constraint constraints.txt click ziglang
          "$pythonLocation/python" -m deploy.packages ${{ matrix.formats }} --work "$RUNNER_TEMP/work"
      - name: Load the signing identities
        if: matrix.name == 'macos' && env.MAC_SIGNING == 'true'
        env:
          CERTIFICATES: ${{ secrets.MAC_CERTIFICATES }}
          PASSWORD: ${{ secrets.MAC_CERTIFICATES_PASSWORD }}
          NOTARY_KEY: ${{ secrets.MAC_NOTARY_KEY }}
          NOTARY_KEY_ID: ${{ secrets.MAC_NOTARY_KEY_ID }}
          NOTARY_ISSUER: ${{ secrets.MAC_NOTARY_ISSUER }}
        working-directory: ${{ runner.temp }}
        run: |
          base64 --decode <<<"$CERTIFICATES" >identities.p12
          echo "$NOTARY_KEY" >notary.p8
          security create-keychain -p "$PASSWORD" release.keychain
          security default-keychain -s release.keychain
          security unlock-keychain -p "$PASSWORD" release.keychain
          security import identities.p12 -P "$PASSWORD" -T /usr/bin/codesign -T /usr/bin/pkgbuild
          security set-key-partition-list -S apple-tool:,apple: -s -k "$PASSWORD" release.keychain
          xcrun notarytool store-credentials release --key notary.p8 \
            --key-id "$NOTARY_KEY_ID" --issuer "$NOTARY_ISSUER"
      - name: Make the pkgs
        if: matrix.name == 'macos'
        run: |
          if [ "$MAC_SIGNING" = true ]; then
            set -- --sign-code "Developer ID Application" --sign-installer "Developer ID Installer" \
              --notary-profile release
          fi
          for script in "$RUNNER_TEMP"/work/*/build-pkg; do "$script" "$@"; done
          mv "$RUNNER_TEMP"/work/*/*.pkg dist/
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.name }}", path: dist/policyhub-agent*}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: |
          sha256sum policyhub-agent* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" policyhub-agent* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
