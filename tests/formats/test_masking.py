import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgcview.formats.masking import mask_text

MASKED = [
    ("-Dapp.password=hunter2", "-Dapp.password=***"),
    ("-DDB_PWD=hunter2", "-DDB_PWD=***"),
    ("-Dpass=hunter2", "-Dpass=***"),
    ("-Dstorepass=hunter2", "-Dstorepass=***"),
    ("-Dnewrelic.config.license_key=abc", "-Dnewrelic.config.license_key=***"),
    ("-Daws.secretAccessKey=abc/de...", "-Daws.secretAccessKey=***"),
    ("-DAPIKey=abc", "-DAPIKey=***"),
    ("--client-secret=abc", "--client-secret=***"),
    ("-javaagent:/a/apm.jar=port=80,token=a,b c,debug=1", "-javaagent:/a/apm.jar=port=80,token=***,debug=1"),
    ("-agentpath:/a/lib.so=apiKey=abc;x=1", "-agentpath:/a/lib.so=apiKey=***;x=1"),
    ("-Ddb=postgres://app:p@ss/w@db:5432/x", "-Ddb=postgres://app:***@db:5432/x"),
    ("-Ddb=redis://:hunter2@cache", "-Ddb=redis://:***@cache"),
    ("-Drepo=https://abcdef@git.example/x", "-Drepo=https://***@git.example/x"),
    ("-Ddb=mysql://app:hunt...", "-Ddb=mysql://app:***"),
    ("-Ddb=mysql://app:1234...", "-Ddb=mysql://app:***"),
    ("-Ddb=mysql://app:123/abc@db/x", "-Ddb=mysql://app:***@db/x"),
    (
        "-Du=jdbc:mysql://db:3306/x?user=a&password=b&c&ssl=true",
        "-Du=jdbc:mysql://db:3306/x?user=a&password=***&ssl=true",
    ),
    ("-Du=jdbc:sqlserver://db;password={a;b=c};user=a", "-Du=jdbc:sqlserver://db;password={***};user=a"),
    ("-Du=jdbc:db2://db:5/x:user=a;password=b;", "-Du=jdbc:db2://db:5/x:user=a;password=***"),
    ("-Du=jdbc:oracle:thin:scott/tiger@db:1521", "-Du=jdbc:oracle:thin:scott/***@db:1521"),
    ("-Dc=Server=x;AccountKey=ab+c==;User Id=me", "-Dc=Server=x;AccountKey=***;User Id=me"),
    ('-Djson={"password":"a\\"b","user":"me"}', '-Djson={"password":"***","user":"me"}'),
    ("-Dotel.headers=Authorization=Bearer abc", "-Dotel.headers=Authorization=***"),
    ("-Dheader=Bearer abcdefghijkl", "-Dheader=Bearer ***"),
    ("-Dsun.java.command=Main --password a b --port 80", "-Dsun.java.command=Main --password *** --port 80"),
    ("-Dsun.java.command=Main --password -abc --port 80", "-Dsun.java.command=Main --password *** --port 80"),
]


@pytest.mark.parametrize(("argument", "masked"), MASKED)
def test_secrets_are_masked(argument, masked):
    assert mask_text(argument) == masked
    assert mask_text(masked) == masked


@pytest.mark.parametrize(
    "argument",
    [
        "-Xmx512m",
        "-Xgcpolicy:gencon",
        "-Djavax.net.ssl.keyStoreType=PKCS12",
        "-Djavax.net.ssl.keyStore=/run/secrets/app.p12",
        "-Dcom.sun.management.jmxremote.password.file=/etc/jmx.password",
        "-Dcom.sun.management.jmxremote.authenticate=false",
        "-Djdk.tls.ephemeralDHKeySize=2048",
        "-Djava.class.path=/opt/secret:/opt/token.jar:lib",
        "-Dproxy.bypass=localhost",
        "-Durl=https://host:8443/path?user=a",
        "-Durl=http://[::1]:80/",
        "-javaagent:/opt/secret-agent.jar=debug",
        "-Xlockword:mode=default,noLockword=java/lang/String",
        "-Xdump:java:events=user",
    ],
)
def test_harmless_text_stays_readable(argument):
    assert mask_text(argument) == argument


def test_in_a_command_line_a_secret_runs_to_the_next_option_or_its_closing_quote():
    line = """java -Dpassword=two words -Xmx1g -Dtoken="a -b" Main --api-key k --verbose"""
    assert mask_text(line) == 'java -Dpassword=*** -Xmx1g -Dtoken="***" Main --api-key *** --verbose'


def test_a_url_does_not_reach_into_the_next_one():
    line = "-Da=http://one:80/x -Db=ftp://me:hunter2@two"
    assert mask_text(line) == "-Da=http://one:80/x -Db=ftp://me:***@two"


@given(
    st.text("ab1 ,;&@/:!#%'\"{}", max_size=12),
    st.sampled_from(["-Dx.password=", "--token=", "-Du=x://h?a=b&secret="]),
)
def test_no_part_of_a_secret_is_left(middle, prefix):
    assert "Z" not in mask_text(f"{prefix}Z{middle}Z")


@pytest.mark.parametrize(
    "filler", ["a", "A", "://a:", "key=", " ", "-key ", "password='' ", "jdbc:oracle:thin:a/", ",a"]
)
def test_a_huge_argument_is_masked_to_its_end(filler):
    assert "hunter2" not in mask_text(f"{filler * (200_000 // len(filler))} -Dpassword=hunter2")


def test_a_webhook_url_is_a_secret_whatever_its_property_is_called():
    assert (
        mask_text("-Dx=https://hooks.slack.com/services/T0/B0/abcdefgh")
        == "-Dx=https://hooks.slack.com/services/***"
    )
