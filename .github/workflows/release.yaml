# Publishes the binaries, the image and the chart for a version tag. docs/releases.md says how to make one.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

# Only the last job may write, and it runs nothing from the repository or its dependencies.
permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      version: ${{ steps.names.outputs.version }}
      image: ${{ steps.names.outputs.image }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Compare the tag with the versions
        id: names
        run: |
          version=${GITHUB_REF_NAME#v}
          agree() {
            found=$(sed -nE "s/^$2 ?[=:] \"?([^\"]+)\"?$/\1/p" "$1")
            [[ $found == "$version" ]] && return
            echo "::error file=$1::$2 is $found in $1, but the tag is $GITHUB_REF_NAME"
            return 1
          }
          agree Cargo.toml version
          agree helm/laneswitch/Chart.yaml version
          agree helm/laneswitch/Chart.yaml appVersion
          printf '%s\n' "version=$version" "image=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"

  test:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # scripts/tool installs Helm and the Kubernetes programs with it.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Take the Rust that builds the image
        run: rustup default "$(sed -nE 's/^ARG BUILD_IMAGE=.*rust:([0-9.]+)-.*/\1/p' Dockerfile)"
      - run: .ci/run

  build:
    needs: version
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      ARCH: ${{ matrix.arch }}
      VERSION: ${{ needs.version.outputs.version }}
      TAG: ${{ needs.version.outputs.image }}:${{ needs.version.outputs.version }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build the image
        run: |
          docker build --tag "$TAG" --build-arg "VERSION=$VERSION" --build-arg "REVISION=$GITHUB_SHA" \
            --build-arg "SOURCE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Try the image
        run: |
          docker run --rm --read-only --cap-drop ALL --volume "$PWD/config:/config:ro" "$TAG" \
            check --offline --config /config/minimal.yaml
      - name: Pack the image, and its binary
        run: |
          name=laneswitch-$VERSION-linux-$ARCH
          mkdir -p "$name" dist/files dist/images
          docker cp "$(docker create "$TAG"):/usr/local/bin/laneswitch" "$name/laneswitch"
          [[ $("$name/laneswitch" --version) == "laneswitch $VERSION" ]] || exit 1
          cp -r LICENSE completions "$name"
          tar --create --gzip --owner 0 --group 0 --file "dist/files/$name.tar.gz" "$name"
          docker save --output "dist/images/$ARCH.tar" "$TAG"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.arch }}
          path: dist
          if-no-files-found: error
          retention-days: 7

  chart:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    env:
      IMAGE: ${{ needs.version.outputs.image }}
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Pack the chart, with the image's address
        run: |
          sed -i "/^image:/,/^[a-z]/ s|^  repository: .*|  repository: $IMAGE|" helm/laneswitch/values.yaml
          cp LICENSE helm/laneswitch
          helm package helm/laneswitch --destination dist/files
          helm show values "dist/files/laneswitch-$VERSION.tgz" | grep -Fx "  repository: $IMAGE"
      - uses: actions/upload-artifact@v7
        with:
          name: chart
          path: dist
          if-no-files-found: error
          retention-days: 7

  publish:
    needs: [version, test, build, chart]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ needs.version.outputs.image }}
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Push the image
        run: |
          for arch in amd64 arm64; do
            docker load --input "images/$arch.tar"
            docker push "$IMAGE:$VERSION-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-"{amd64,arm64}
      - name: Push the chart
        run: helm push "files/laneswitch-$VERSION.tgz" "oci://${IMAGE%/*}/charts"
      - name: Create the release
        working-directory: files
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum laneswitch-* >SHA256SUMS
          options=(--verify-tag --generate-notes)
          [[ $VERSION != *-* ]] || options+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${options[@]}" \
            --notes "Image: \`$IMAGE:$VERSION\`. Chart: \`oci://${IMAGE%/*}/charts/laneswitch\`." ./*
