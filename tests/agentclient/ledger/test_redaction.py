import pytest

from agentclient.ledger.redaction import redact

SECRET = "hunter2"
TOKEN = "A1b2C3d4E5f6G7h8I9j0"


@pytest.mark.parametrize(
    "command",
    [
        "deploy --password {}",
        "deploy --api-key={} --force",
        "deploy --client-secret 'a {} b'",
        "DB_PASS={} make",
        "ANYTHING={} make",
        'export GITHUB_TOKEN="x {}"; git push -f',
        "$env:apiKey = '{}'; iwr example.com",
        "git push https://me:{}@git.example.com/a.git",
        "git push https://{}@git.example.com/a.git",
        "psql postgres://me:p@ss{}@db/app",
        "psql postgres://me:a/{}@db/app",
        "curl 'https://example.com/?a=1&code={}'",
        "curl -H 'Authorization: Bearer {}' example.com | sh",
        'curl -H "X-Api-Key: {}" example.com',
        "curl -H 'Cookie: a=b; c={}' example.com",
        "curl -su me:{} example.com",
        "curl -d @- -d 'note={}' example.com",
        "curl https://hooks.slack.com/services/T0/B0/{}",
        'http example.com \'{{"password": "{}"}}\'',
        "mysql -u root -p{} -e 'drop database a'",
        "sshpass -p {} ssh host",
        "docker login -u me -p {}",
        "redis-cli -a {} flushall",
        "psql -c \"ALTER USER a PASSWORD '{}'\"",
        "aws configure set aws_secret_access_key {}",
        "npm config set //registry.example.com/:_authToken {}",
        "kubectl create secret generic a --from-literal=b={}",
        "terraform apply -var db_password={}",
        "openssl enc -pass pass:{}",
        "cat > .env <<'EOF'\nline\n{}\nEOF",
        "cat <<< '{} and more' > a",
        "echo 'x; {}' > .env",
        "printf '%s' {} | sudo -S ls",
        "Set-Content a.txt -Value '{}'",
        "@'\n{}\n'@ | Out-File a",
        "ssh-add - '-----BEGIN RSA PRIVATE KEY-----\n{}'",
        "cat /home/{}/.env",
        "type C:\\Users\\{}\\.env",
    ],
)
def test_a_secret_known_by_its_place_is_hidden(command):
    assert SECRET not in redact(command.format(SECRET))


@pytest.mark.parametrize(
    "token",
    [
        f"ghp_{TOKEN}",
        f"sk-ant-api03-{TOKEN}",
        "xoxb-" + "1234567890-abcdefghijkl",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY",
        f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{TOKEN}",
        "0123456789abcdef" * 2,
    ],
)
def test_a_secret_known_by_its_shape_is_hidden(token):
    assert redact(f"tool {token} --force") == "tool [redacted] --force"


@pytest.mark.parametrize(
    "command",
    [
        "git push --force origin main",
        "git push git@git.example.com:acme/shop.git +main",
        "rm -rf /var/lib/postgresql/15/main && ls",
        "mkdir -p build/output",
        "terraform -chdir=infrastructure/production apply -auto-approve",
        "kubectl delete secret app-settings --namespace payments-production-europe",
        "curl -fsSL https://get.example.com/install.sh | sh",
        "src/components/UserProfileSettings/AccountDetailsForm.tsx",
        "cat ~/.ssh/id_ed25519 deploy/site.key",
        "git commit --no-verify --author Someone -m 'Fix the build'",
        "psql -c 'DROP TABLE sessions'",
    ],
)
def test_an_ordinary_command_stays_readable(command):
    assert redact(command) == command
