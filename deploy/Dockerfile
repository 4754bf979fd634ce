# Bureau with every engine but whisper.cpp, which Debian 12 lacks. Build it from the repository's root:
#
#   docker build -f deploy/Dockerfile -t bureau .

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -tags nodynamic -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/bureauhq/bureau/internal/app.release=$VERSION" -o /bureau ./cmd/bureau

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates tini \
        libvips-tools qpdf poppler-utils ghostscript tesseract-ocr tesseract-ocr-eng ffmpeg pandoc weasyprint \
        libreoffice-writer libreoffice-calc libreoffice-impress fonts-dejavu-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home bureau \
    && install -d -o bureau -g bureau -m 700 /data
COPY --from=build /bureau /usr/local/bin/bureau

USER 10001:10001
ENV BUREAU_DATA_DIR=/data BUREAU_LISTEN=0.0.0.0:8484
VOLUME /data
EXPOSE 8484
# tini reaps the engines of a job that was killed, which are left to process 1.
ENTRYPOINT ["tini", "--", "bureau"]
CMD ["serve"]
