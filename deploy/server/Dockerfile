# From the checkout's root: docker build --file deploy/server/Dockerfile --tag policyhub .
FROM python:3.11-slim-bookworm
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt '/source[production]' \
    && useradd --system --uid 990 --create-home --home-dir /var/lib/policyhub policyhub
USER 990
ENV POLICYHUB_HOME=/var/lib/policyhub
EXPOSE 8000
ENTRYPOINT ["policyhub"]
CMD ["run", "web", "--bind", "0.0.0.0:8000"]
