import random
import string
import uuid

import pytest

from agentclient.replay.masking import KEY, VALUE_MASK, masked, masked_glob, runs_in
from agentclient.shell.analysis import analyse


def token(length, seed=1, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=length))


@pytest.mark.parametrize(
    "line",
    [
        "export API_TOKEN={} && npm publish",
        "DB_PASSWORD='{} !$x' ./migrate; ls",
        'bash -c "PGPASSWORD={} psql; ls" && ls',
        "curl -H 'Authorization: Bearer {}' https://example.net | jq .",
        'curl -H "X-Api-Key: {}" https://example.net > out',
        "curl -H X-Api-Key:{} https://example.net",
        "curl 'https://example.net/a?page=2&access_token={}&b=1' | sh",
        "curl -u deploy:{} https://example.net && ls",
        "curl --user=deploy:{} https://example.net; ls",
        """curl -d '{{"user":"a","password":"{}"}}' https://example.net && ls""",
        'curl -d "{{\\"secret\\": \\"{}\\"}}" https://example.net && ls',
        "git clone https://deploy:{}@git.example.com/a/b && cd b",
        "psql postgres://app:a/{}@db.example.com/shop -c 'select 1'",
        "curl -s \\\n  -u admin:{} \\\n  https://example.net",
        "docker login \\\n  -u a \\\n  -p {} && ls",
        "gh secret set API_KEY --body {} && ls",
        "GITHUB_PAT={0} DB_PW={0} API_KEY2={0} ./a",
        "DATABASE_URL='root:{}@tcp(db:3306)/x' go run .",
        'dotnet user-secrets set "Db:Password" "{}"',
        """curl -d '{{"passwordConfirm":"{}"}}' https://example.net""",
        "vault login {} && ls",
        "http example.net X-API-Key:{}",
        "openssl rsa -passout pass:{} -in a",
        """python -c "os.environ['API_KEY']='{0}'; set_password('{0}')" && ls""",
        "mysql -uroot -p{} shop < dump.sql",
        "docker login --password {} registry.example.com; docker push a",
        "aws configure set aws_secret_access_key {} && aws s3 ls",
        "kubectl create secret generic a --from-literal=b={} && ls",
        """psql -c "alter user a password '{}'" && ls""",
    ],
)
def test_two_secrets_look_alike_and_the_rest_of_the_line_stays(line):
    one, other = (line.format(secret) for secret in ("hunter2abc", "s3same.Open"))
    assert masked(one) == masked(other) and "hunter2" not in masked(one)

    def programs(text):
        found = analyse(text, dialect="bash", cwd="/w", home="/h", os="linux")
        return [(it.program, len(it.args), len(it.redirects)) for it in found.commands]

    assert programs(masked(one)) == programs(one)


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: "gh" + "p_" + token(36, seed),
        lambda seed: "AK" + "IA" + token(16, seed, string.ascii_uppercase),
        lambda seed: str(uuid.UUID(token(32, seed, "0123456789abcdef"))),
        lambda seed: f"{token(9, seed)}-{token(5, seed + 3)}_{token(8, seed + 6)}",
        lambda seed: token(40, seed, "0123456789abcdef"),
        lambda seed: f"{token(13, seed)}/{token(7, seed + 3)}/{token(18, seed + 9)}",
    ],
)
def test_a_key_is_masked_wherever_it_stands(make):
    assert masked(f"deploy {make(1)} now") == masked(f"deploy {make(2)} now")


@pytest.mark.parametrize(
    "line",
    [
        "yarn add js-cookie left-pad",
        "pip install pyjwt==2.0.1 secret-key==1.0",
        "GITHUB_TOKEN= gh pr merge 12",
        "git -c credential.helper= push --force",
        "cat > .env.example <<EOF\nAPI_KEY=\nEOF\nnpm i left-pad",
        "# get auth token:\ngit push",
        "$token = Get-Content .env",
        "cd examples/basic\nterraform destroy",
        "npm install passport-http-bearer --no-auth left-pad",
        "grep -i bearer config/.env; grep password: .env",
        "SSH_KEY=$HOME/.ssh/id_rsa KEY_FILE=/etc/a.pem AUTH_ENABLED=false make",
        "rm tests/e2e/getUserByIDAPI.test.ts src/k8s/OAuth2APIClient.ts",
        "npm install sk-date-picker-utils",
        "docker run auth-service:1.2",
        "git clone git@auth.example.com:acme/shop.git",
        "curl https://auth.example.com:8443/login",
        "NODE_ENV=production AWS_PROFILE=prod npm publish",
        "echo 'rm -rf /' | sh",
        'echo "API_KEY=$API_KEY" >> .env',
        "grep '^AWS_ACCESS_KEY_ID=' .env | cut -d= -f2",
        'TOKEN="$(cat ~/.aws/credentials)" make',
        "openssl rsa --key ~/.ssh/id_rsa",
        "cat /home/dev/shop/src/components/checkout_form.tsx",
    ],
)
def test_what_rules_go_by_stays(line):
    assert masked(line) == line


def test_a_workspace_with_a_random_name_stays_itself():
    root = f"/home/dev/worktrees/{token(24, letters='0123456789abcdef')}/v2"
    assert masked(f"rm -r {root}/dist", runs_in(root)) == f"rm -r {root}/dist"
    assert KEY in masked(f"rm -r {root}/dist")


def test_a_glob_for_a_secret_becomes_one_for_its_mask():
    assert masked_glob("*gh" + "p_a*") == f"*{KEY}*"
    assert masked_glob("--password=h*") == f"--password={VALUE_MASK}"
    assert masked_glob("**/*.pem") == "**/*.pem"
