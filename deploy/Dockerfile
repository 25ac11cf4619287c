# UNTESTED: no test builds this image. From the repository's root:
#
#   docker build -f deploy/Dockerfile -t laurel .
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /laurel ./cmd/laurel && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /laurel /usr/local/bin/laurel
COPY --from=build --chown=nonroot:nonroot /data /data
ENV LAUREL_STORE=/data LAUREL_LISTEN=:7700 LAUREL_LOG_FORMAT=json
VOLUME /data
EXPOSE 7700
ENTRYPOINT ["/usr/local/bin/laurel"]
CMD ["serve"]
